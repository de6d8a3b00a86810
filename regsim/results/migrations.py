"""Folders of earlier formats, brought up to date as they are opened. No file is changed."""

from typing import Any

from regsim.results.result import Manifest


def migrated(manifest: Manifest) -> Manifest:
    """Format 1 approved either tail of two-sided evidence, which now takes `better = "either"`."""
    if manifest.format_version > 1 or not _two_sided([manifest.scenario, manifest.sweep]):
        return manifest
    endpoint = manifest.scenario.get("endpoint", {}) | {"better": "either"}
    return manifest.model_copy(update={"scenario": manifest.scenario | {"endpoint": endpoint}})


def _two_sided(node: Any) -> bool:
    """Whether a two-sided threshold or alternative lies anywhere within."""
    if isinstance(node, list):
        return any(map(_two_sided, node))
    if not isinstance(node, dict):
        return False
    # An expert's prior has a slope, and is no alternative.
    is_alternative = "prior" in node and "slope" not in node
    if node.get("sides") == 2 or (is_alternative and not node.get("positive")):
        return True
    return any(map(_two_sided, node.values()))
