from django.urls import path

from webcrawl_deliveries import api as calls
from webcrawl_deliveries.views import adding, destinations, log

pages = [
    path("admin/destinations/", destinations.destination_list, name="destinations"),
    path("admin/destinations/new/", destinations.destination_form, name="new-destination"),
    path("admin/destinations/<name:name>/edit/", destinations.destination_form, name="edit-destination"),
    path("admin/destinations/<name:name>/delete/", destinations.delete, name="delete-destination"),
    path("admin/destinations/<name:name>/<slug:action>/", destinations.act, name="destination-action"),
    path("spiders/<name:name>/deliveries/", log.spider_deliveries, name="deliveries"),
    path("spiders/<name:name>/deliveries/new/", adding.new_output, name="new-output"),
    path("spiders/<name:name>/outputs/<id:number>/<slug:action>/", log.act_on_output, name="output-action"),
    path("deliveries/<id:delivery_id>/", log.delivery_detail, name="delivery"),
    path("deliveries/<id:delivery_id>/download/", log.download, name="delivery-download"),
    path("deliveries/<id:delivery_id>/<slug:action>/", log.control, name="delivery-action"),
]
api = [
    path("destinations/", calls.DestinationList.as_view()),
    path("destinations/<name:name>/", calls.DestinationDetail.as_view()),
    path("destinations/<name:name>/test/", calls.DestinationTest.as_view()),
    path("destinations/<name:name>/signing-secret/", calls.DestinationSecret.as_view()),
    path("spiders/<name:name>/outputs/", calls.OutputList.as_view()),
    path("spiders/<name:name>/outputs/<id:number>/", calls.OutputDetail.as_view()),
    path("spiders/<name:name>/outputs/<id:number>/test/", calls.OutputTest.as_view()),
    path("spiders/<name:name>/outputs/<id:number>/send/", calls.OutputSend.as_view()),
    path("spiders/<name:name>/outputs/<id:number>/signing-secret/", calls.OutputSecret.as_view()),
    path("spiders/<name:name>/deliveries/", calls.DeliveryList.as_view()),
    path("runs/<id:run_id>/deliveries/", calls.DeliveryList.as_view()),
    path("deliveries/", calls.DeliveryList.as_view()),
    path("deliveries/<id:delivery_id>/", calls.DeliveryDetail.as_view()),
    path("deliveries/<id:delivery_id>/download/", calls.DeliveryDownload.as_view()),
    path("deliveries/<id:delivery_id>/<slug:action>/", calls.DeliveryAction.as_view()),
]
