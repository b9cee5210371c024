from webcrawl_alerts.transports.base import Transport
from webcrawl_alerts.transports.email import Email
from webcrawl_alerts.transports.other import Other
from webcrawl_alerts.transports.robots import DingTalk, WeCom
from webcrawl_alerts.transports.slack import Slack
from webcrawl_alerts.transports.webhook import Webhook

TRANSPORTS: dict[str, Transport] = {
    "email": Email(),
    "slack": Slack(),
    "dingtalk": DingTalk(),
    "wecom": WeCom(),
    "webhook": Webhook(),
    "apprise": Other(),
}
