import blasgate

report = blasgate.check(routine="axpy", precision="s", device="cpu")
assert report.status == 0, report.findings
