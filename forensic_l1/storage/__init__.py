"""Writing files safely, naming them by content, and finding the product's folders."""

from forensic_l1.storage.arrays import Array, Arrays, cached, content_key
from forensic_l1.storage.files import replacing, sha256, write_atomically
from forensic_l1.storage.housekeeping import is_empty, is_housekeeping
from forensic_l1.storage.locks import Busy, locked, settle
from forensic_l1.storage.places import cache_folder, cache_stages, config_folder, models_folder, resource
from forensic_l1.storage.together import Content, write_together

__all__ = [
    "Array",
    "Arrays",
    "Busy",
    "Content",
    "cache_folder",
    "cache_stages",
    "cached",
    "config_folder",
    "content_key",
    "is_empty",
    "is_housekeeping",
    "locked",
    "models_folder",
    "replacing",
    "resource",
    "settle",
    "sha256",
    "write_atomically",
    "write_together",
]
