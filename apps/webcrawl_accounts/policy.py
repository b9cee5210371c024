"""Who may do what: the one table behind pages, the API, websockets and metrics."""

from webcrawl_accounts.models import Token, User
from webcrawl_accounts.paths import matches, spider_at

READING = ("GET", "HEAD", "OPTIONS")
VIEWER, EDITOR, ADMIN = User.Role

# The paths, the least role that reads them, and the least that changes them. The first match holds.
# A path that is not here is for admins.
_AREAS = (
    ("~account/**", VIEWER, VIEWER),
    ("/api/v1/tokens/**", VIEWER, VIEWER),
    ("/alerts/history/", VIEWER, EDITOR),
    ("/{new,templates/new,schedules/new,schedules/*/edit,alerts/*,spiders/*/deliveries/new}/", EDITOR, EDITOR),
    ("/{editor/*,spiders/*/delete,runs/*/delete,schedules/*/delete,templates/*/delete}/", EDITOR, EDITOR),
    ("~{spiders,runs,schedules,templates,deliveries,alerts}/**", VIEWER, EDITOR),
    ("/{,wall/,metrics,picture/,try-demo/,frame/**,ws/wall/,ws/runs/*/}", VIEWER, EDITOR),
    ("/api/v1/{preview,suggest,import,rules-schema,schema,docs,status,troubles,incidents,mutes}/**", VIEWER, EDITOR),
    ("/api/v1/demo-spider/", VIEWER, EDITOR),
    ("~workers/**", VIEWER, ADMIN),
    ("/api/v1/{proxy-pools,agent-pools,hosts,busy-hosts,plugins}/**", VIEWER, ADMIN),
    ("/api/v1/{secrets,destinations,storage,channels}/**", VIEWER, ADMIN),
)
_OF_NO_SPIDER = "/api/v1/{account/,schema/,docs/**,rules-schema/}"
_OF_ONE_SPIDER = ("/api/v1/{spiders,runs,deliveries}/*/**", "/ws/runs/*/")
# Not its rules: those could name any destination or secret.
_RUNNING = ("/api/v1/spiders/*/runs/", "/api/v1/runs/*/{pause,resume,cancel,retry,accept,discard}/")
EXPORTS = "/api/v1/{spiders,runs}/*/items/"


def refusal(user: User, method: str, path: str) -> str | None:
    """Why not, if the user may not."""
    is_change = method not in READING
    least = next((area[1 + is_change] for area in _AREAS if matches(path, area[0])), ADMIN)
    if least == ADMIN and not user.is_admin:
        return f"Only an admin can do this, and your role is {user.role}."
    if least == EDITOR and not user.can_edit:
        return "Your role is viewer, which can look but not change or run anything. Ask an admin for the editor role."
    return _refusal_of_token(user.token, is_change, path) if user.token else None


def _refusal_of_token(token: Token, is_change: bool, path: str) -> str | None:
    if is_change and token.read_only:
        return "This token can only read. Make another one on your account page."
    if token.spider_id is None or (matches(path, _OF_NO_SPIDER) and not is_change):
        return None
    spider = spider_at(path) if matches(path, *_OF_ONE_SPIDER) else None
    if not spider or spider[0] != token.spider_id:
        return "This token is for one spider. It reaches only spiders/NAME/ and that spider's runs and deliveries."
    if is_change and not matches(path, *_RUNNING):
        return "This token can read and run its spider, but not change it. Use a token for all spiders."
    return None
