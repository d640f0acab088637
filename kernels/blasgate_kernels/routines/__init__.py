"""The routines. Each checks its operands and hands views of them to a dispatcher."""
