"""How an adapter states which kernels a call must launch."""
