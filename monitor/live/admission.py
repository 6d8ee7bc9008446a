"""Which streams a person's consent lets in."""

import re
from collections.abc import Collection

from monitor.config.study import Study
from monitor.contract.roles import ROLE_OF_TYPE
from monitor.contract.streams import StreamInfo
from monitor.inputs.matching.offers import names
from monitor.store.profiles import Consent

_ACTION_UNIT = re.compile(r"\s*AU[ _]?\d", re.IGNORECASE)


def admitted(info: StreamInfo, roles: Collection[str], consent: Consent, study: Study) -> bool:
    """Whether a stream that could fill `roles` may be taken.

    One that fills no role may hold anything. So when the face is refused, it needs the study
    file's word for it.
    """
    if consent.face:
        return True
    if info.type in ROLE_OF_TYPE or any(map(_ACTION_UNIT.match, info.labels)):
        return False
    return all(map(consent.allows, roles)) if roles else _is_named(info, consent, study)


def _is_named(info: StreamInfo, consent: Consent, study: Study) -> bool:
    settings = (setting for role, setting in study.streams.items() if consent.allows(role))
    listed = info.name.casefold() in (name.strip().casefold() for name in study.not_face)
    return listed or any(setting.names_a_stream and names(setting, info) for setting in settings)
