"""Text that the rest shares: decoding, terminal output, visible Markdown and secrets."""
