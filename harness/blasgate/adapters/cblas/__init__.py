"""Any host BLAS with a CBLAS or a Fortran API."""
