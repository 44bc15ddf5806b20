"""CHR1xx: clients and persistence."""

from chroma_lint.rules.clients import (
    conflicting_settings,
    created_twice,
    deleted_store,
    different_settings,
    factory_as_type,
    in_memory,
    legacy_settings,
    not_awaited,
    overridden_directory,
    persist_call,
    relative_path,
    reset_disabled,
    unsaved_directory,
)

RULES = [
    persist_call.RULE,
    unsaved_directory.RULE,
    overridden_directory.RULE,
    legacy_settings.RULE,
    conflicting_settings.RULE,
    different_settings.RULE,
    reset_disabled.RULE,
    not_awaited.RULE,
    factory_as_type.RULE,
    relative_path.RULE,
    in_memory.RULE,
    created_twice.RULE,
    deleted_store.RULE,
]
