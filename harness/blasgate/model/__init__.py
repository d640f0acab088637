"""The words that all layers share: devices, symptoms, failures, evidence, verdicts and reports."""
