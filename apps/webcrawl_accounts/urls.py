from django.urls import path

from webcrawl_accounts.api import audit, tokens, users
from webcrawl_accounts.api.secrets import SecretDetail, SecretList
from webcrawl_accounts.views import account, admin, secrets, sign_in

pages = [
    path("sign-in/", sign_in.sign_in, name="sign-in"),
    path("sign-in/sso/", sign_in.through_provider, {"is_back": False}, name="sso"),
    path("sign-in/sso/callback/", sign_in.through_provider, {"is_back": True}, name="sso-callback"),
    path("sign-out/", sign_in.sign_out, name="sign-out"),
    # The log hides what follows /setup/.
    path("setup/<name:code>/", sign_in.first_admin),
    path("setup/<name:code>/password/", sign_in.choose_password, name="choose-password"),
    path("account/", account.account, name="account"),
    path("account/password/", account.change_password, name="change-password"),
    path("account/tokens/", account.add_token, name="add-token"),
    path("account/tokens/<id:token_id>/revoke/", account.revoke_token, name="revoke-token"),
    path("account/spreadsheet/", account.spreadsheet_link, name="spreadsheet-link"),
    path("admin/users/", admin.user_list, name="users"),
    path("admin/users/<name:name>/", admin.user_detail, name="user"),
    path("admin/users/<name:name>/<slug:action>/", admin.act_on_user, name="user-action"),
    path("admin/users/<name:name>/tokens/<id:token_id>/revoke/", admin.revoke_token, name="revoke-user-token"),
    path("admin/audit/", admin.audit_log, name="audit"),
    path("admin/secrets/", secrets.secret_list, name="secrets"),
    path("admin/secrets/new/", secrets.secret_form, name="new-secret"),
    path("admin/secrets/<str:name>/edit/", secrets.secret_form, name="edit-secret"),
    path("admin/secrets/<str:name>/delete/", secrets.delete_secret, name="delete-secret"),
]
api = [
    path("account/", users.Account.as_view()),
    path("account/password/", users.Password.as_view()),
    path("tokens/", tokens.TokenList.as_view()),
    path("tokens/<id:token_id>/", tokens.TokenDetail.as_view()),
    path("users/", users.UserList.as_view()),
    path("users/<name:name>/", users.UserDetail.as_view()),
    path("users/<name:name>/link/", users.UserLink.as_view()),
    path("users/<name:name>/tokens/", tokens.UserTokens.as_view()),
    path("users/<name:name>/tokens/<id:token_id>/", tokens.UserToken.as_view()),
    path("audit/", audit.AuditLog.as_view()),
    path("secrets/", SecretList.as_view()),
    path("secrets/<str:name>/", SecretDetail.as_view()),
]
