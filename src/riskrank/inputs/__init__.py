"""Files, frames and arrays become a checked sample. Every refusal of input starts here."""
