"""The API's part of Django's settings."""

APPS = ["webcrawl_api"]
MIDDLEWARE: list[str] = []
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["webcrawl_accounts.access.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["webcrawl_accounts.access.RolePermission"],
    "DEFAULT_PARSER_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["webcrawl.web.api.DataclassRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "webcrawl.web.api.AlwaysJson",
    "EXCEPTION_HANDLER": "webcrawl.web.api.handle_exception",
}
