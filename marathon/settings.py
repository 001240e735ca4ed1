"""Django's and Celery's settings. docs/deployment.md lists the environment variables."""

import os
import warnings
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

import django_stubs_ext
import psycopg
from psycopg.conninfo import conninfo_to_dict

from ci.errors import SetupError
from ci.variables import whole_number
from marathon.home import ASSETS, home_dir, home_id, secret_key, socket_dir

django_stubs_ext.monkeypatch()


def _parts(url: str) -> SplitResult:
    try:
        return urlsplit(url)
    except ValueError:
        return urlsplit("")


MARATHON_HOME = home_dir()
EXAMPLES_DIR = ASSETS / "examples"
SECRET_KEY = os.environ.get("MARATHON_SECRET_KEY") or secret_key()
ANTHROPIC_API_KEY = os.environ.get("ANTHROPIC_API_KEY", "").strip()
ANTHROPIC_BASE_URL = os.environ.get("ANTHROPIC_BASE_URL") or None
WEBHOOK_URL = os.environ.get("MARATHON_WEBHOOK_URL", "").strip()
if WEBHOOK_URL and not WEBHOOK_URL.startswith(("http://", "https://")):
    raise SetupError("MARATHON_WEBHOOK_URL must begin with https:// or http://.")
PROJECTS = [path for path in os.environ.get("MARATHON_PROJECTS", "").split(os.pathsep) if path]


LEASE_SECONDS = whole_number("MARATHON_LEASE_SECONDS", 20, least=3)
CLAIM_SECONDS = whole_number("MARATHON_CLAIM_SECONDS", 1200, least=3)
AUTOMATION_SECONDS = whole_number("MARATHON_AUTOMATION_SECONDS", 20, least=0)
REQUESTS_PER_MINUTE = whole_number("MARATHON_REQUESTS_PER_MINUTE", 1200)

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "marathon",
    "dashboard",
]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

# Postgres

DATABASE_URL = os.environ.get("DATABASE_URL") or f"postgresql://marathon@:5432/postgres?host={socket_dir()}"
try:
    _connection = conninfo_to_dict(DATABASE_URL)
except psycopg.ProgrammingError:
    # psycopg's own message would repeat the password.
    raise SetupError("DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:PORT/NAME.") from None
if os.environ.get("MARATHON_QUEUE"):
    # A worker that freezes while it holds a run's lock must not hold up the others.
    _limit = f"-c idle_in_transaction_session_timeout={2 * LEASE_SECONDS}s"
    _connection["options"] = f"{_connection.get('options', '')} {_limit}"
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": _connection.pop("dbname", "marathon"),
        **{key.upper(): _connection.pop(key, "") for key in ("user", "password", "host", "port")},
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {"connect_timeout": 10, **_connection, "pool": {"min_size": 1, "max_size": 8}},
    }
}

# Redis

REDIS_URL = os.environ.get("REDIS_URL") or f"unix://{socket_dir()}/redis.sock"
if _parts(REDIS_URL).scheme not in ("redis", "rediss", "unix"):
    raise SetupError("REDIS_URL must look like redis://:PASSWORD@HOST:PORT/0, rediss://... or unix://PATH.")
# Subscriptions outlive a flush of Redis; the default layer's groups would vanish without a sign.
CHANNEL_LAYERS = {
    "default": {"BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer", "CONFIG": {"hosts": [REDIS_URL]}}
}
CELERY_BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://", 1).replace("?db=", "?virtual_host=")

# Pages

ROOT_URLCONF = "dashboard.urls"
ASGI_APPLICATION = "dashboard.asgi.application"
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "dashboard.limits.limit_rate",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "dashboard.middleware.security_headers",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "dashboard.context.frame",
            ]
        },
    }
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
# The largest upload, and the rest of its form.
MAX_REQUEST_BYTES = FILE_UPLOAD_MAX_MEMORY_SIZE = 80 * 2**20
DATA_UPLOAD_MAX_MEMORY_SIZE = 48 * 2**20
DATA_UPLOAD_MAX_NUMBER_FILES = 10_000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 30_000

STATIC_URL = "/static/"
# django-ninja brings Swagger UI. As an installed app, it would be imported by every command and worker.
STATICFILES_DIRS = [ASSETS / "static", Path(str(distribution("django-ninja").locate_file("ninja/static")))]
WHITENOISE_USE_FINDERS = True
# WhiteNoise's files are read whole under ASGI, which is fine at their size.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")

# Access

PUBLIC_URL = os.environ.get("MARATHON_URL", "").rstrip("/")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if PUBLIC_URL:
    _public = _parts(PUBLIC_URL)
    if _public.scheme not in ("http", "https") or not _public.hostname or _public.path:
        raise SetupError("MARATHON_URL must look like https://marathon.example.org, with no path.")
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
# Cookies ignore ports, so two homes on one machine would sign each other out.
SESSION_COOKIE_NAME = f"marathon-{home_id()}"
CSRF_COOKIE_NAME = f"{SESSION_COOKIE_NAME}-csrf"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword")
]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}},
}
