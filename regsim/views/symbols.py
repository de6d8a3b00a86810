"""An error handler for encodings that lack regsim's symbols, as Windows code pages do."""

import codecs

SPELL_OUT = "regsim.spell_out"
SPELLINGS = {
    "α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "Δ": "Delta_", "ε": "epsilon", "π": "pi",
    "±": "+/-", "−": "-", "×": "x", "·": "*", "≤": "<=", "≥": ">=", "…": "...", "²": "^2",
}  # fmt: skip


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    missing = error.object[error.start : error.end]
    return "".join(SPELLINGS.get(each) or ascii(each)[1:-1] for each in missing), error.end


codecs.register_error(SPELL_OUT, _spell_out)
