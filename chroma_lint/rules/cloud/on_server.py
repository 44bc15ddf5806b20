"""Cloud-only features on a server at a loopback address, which is nearly always `chroma run`."""

from chroma_lint.rules.base import Rule
from chroma_lint.rules.cloud.refusals import SERVER, reports

RULE = Rule(
    "CHR010",
    "cloud-feature-on-server",
    "a Cloud-only feature on a single-node server",
    lambda context: reports(context, SERVER),
    severity="warning",  # loopback may be a tunnel to a distributed Chroma
    has_fix=True,
)
