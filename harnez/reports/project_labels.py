"""Tell projects of one name apart where people read them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any


def project_labels(rows: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """Return, by `project_id`, each row's `project`, with the id if another has that name."""
    names = {row["project_id"]: row["project"] for row in rows if row["project"]}
    uses = Counter(name.lower() for name in names.values())
    return {
        id_: f"{name} ({id_})" if uses[name.lower()] > 1 else name for id_, name in names.items()
    }
