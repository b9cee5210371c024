from django.urls import path

from webcrawl_alerts import api as calls
from webcrawl_alerts.views import channels, editing, overview

pages = [
    path("alerts/", overview.overview, name="alerts"),
    path("alerts/history/", overview.history, name="alert-history"),
    path("alerts/built-in/", overview.turn_kinds, name="built-in-alerts"),
    path("alerts/mutes/", overview.mute, name="mute"),
    path("alerts/mutes/<id:mute_id>/delete/", overview.unmute, name="unmute"),
    path("alerts/new/", editing.new_alert, name="new-alert"),
    path("alerts/<id:alert_id>/", editing.edit_alert, name="alert"),
    path("alerts/<id:alert_id>/<slug:action>/", editing.act, name="alert-action"),
    path("admin/channels/", channels.channel_list, name="channels"),
    path("admin/channels/new/", channels.channel_form, name="new-channel"),
    path("admin/channels/<id:channel_id>/", channels.channel_form, name="channel"),
    path("admin/channels/<id:channel_id>/test/", channels.try_channel, name="test-channel"),
    path("admin/channels/<id:channel_id>/delete/", channels.delete, name="delete-channel"),
]
api = [
    path("alerts/", calls.AlertList.as_view()),
    path("alerts/preview/", calls.AlertPreview.as_view()),
    path("alerts/built-in/", calls.BuiltIn.as_view()),
    path("alerts/<id:alert_id>/", calls.AlertDetail.as_view()),
    path("incidents/", calls.IncidentList.as_view()),
    path("mutes/", calls.MuteList.as_view()),
    path("mutes/<id:mute_id>/", calls.MuteDetail.as_view()),
    path("channels/", calls.ChannelList.as_view()),
    path("channels/<id:channel_id>/", calls.ChannelDetail.as_view()),
    path("channels/<id:channel_id>/test/", calls.ChannelTest.as_view()),
]
