"""Django's settings. What an operator can change is read in `config`."""

import logging.config
from pathlib import Path

from webcrawl import config, keys
from webcrawl.web import api_settings, oidc_settings

_PACKAGE = Path(__file__).parent
# A wheel holds templates/ and static/ inside the package, a checkout beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

HOME = config.home()
ALLOW_NETWORKS = config.allowed_networks()
SECRET_KEY = config.secret_key()
SECRET_KEY_FALLBACKS = keys.fallbacks(SECRET_KEY)
BROKER_URL = config.broker_url()
QUEUE_URL = config.queue_url()
PUBLIC_URL = config.public_url()
TRUSTED_PROXIES = config.trusted_proxies()
OIDC = oidc_settings.provider()
DATABASES = {"default": config.database()}

# Only a signed-in user's own Host header goes into a link for others, so any name of this machine works.
ALLOWED_HOSTS = ["*"]
ROOT_URLCONF = "webcrawl.urls"
APPEND_SLASH = False  # A client would follow the redirect with a GET, and take a list for the answer to its POST.
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_ace",
    "drf_spectacular_sidecar",
    "webcrawl_accounts",
    "webcrawl_hosts",
    "webcrawl_network",
    "webcrawl_spiders",
    "webcrawl_gallery",
    "webcrawl_runs",
    "webcrawl_items",
    "webcrawl_datasets",
    "webcrawl_schedules",
    "webcrawl_deliveries",
    "webcrawl_storage",
    "webcrawl_versions",
    "webcrawl_monitoring",
    "webcrawl_alerts",
    "webcrawl_crawling",
    "webcrawl_repairs",
    "webcrawl_api",
]
MIDDLEWARE = [
    "webcrawl.web.guarding.PageMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "webcrawl_accounts.access.RoleMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "OPTIONS": {
            "builtins": ["django.templatetags.static", "webcrawl.web.display"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
DATA_UPLOAD_MAX_MEMORY_SIZE = 10_000_000

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_USE_MANIFEST = False

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "sign-in"
# Browsers share cookies between the ports of a host, so Django's own names would clash with other local apps.
SESSION_COOKIE_NAME = "webcrawl_session"
CSRF_COOKIE_NAME = "webcrawl_csrf"
CSRF_FAILURE_VIEW = "webcrawl.web.views.stale_form"

SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.lower().startswith("https:")
# Probes and programs beside the server reach it without the proxy. None of them uses a cookie.
SECURE_REDIRECT_EXEMPT = ["^(healthz$|metrics$|api/|static/)"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 * SECURE_SSL_REDIRECT
# They ask for HSTS on subdomains and for preloading, which would bind sites that are not ours.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

REST_FRAMEWORK = api_settings.REST_FRAMEWORK

LOGGING_CONFIG = None  # Django would first set up its own, which loads its debug pages.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"text": {"()": "webcrawl.logs.Text"}, "json": {"()": "webcrawl.logs.JsonLines"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": config.log_format(), "level": config.log_level()}
    },
    # Libraries stay at this level: below it they log requests whole, credentials and all.
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # A site's malformed cookie and a visitor's 404 are not the operator's concern.
    "loggers": {name: {"level": "ERROR", "handlers": []} for name in ("django", "aiohttp", "celery", "kombu")}
    | {"webcrawl": {"level": config.log_level()}},
}
logging.config.dictConfig(LOGGING)
