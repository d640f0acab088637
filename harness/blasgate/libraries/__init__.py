"""What an adapter is written against. Nothing outside an adapter knows which library it has."""
