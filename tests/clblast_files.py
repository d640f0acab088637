"""Small files in CLBlast's formats, made up for the tests."""

import json
from pathlib import Path

FOLDER = Path("src/database/kernels")


def header(family, names, vendors):
    """`vendors` maps (type, vendor) to architectures, and those map names to values."""
    lines = ["// generated", "namespace clblast {", "namespace database {", ""]
    lines += [
        f"const DatabaseEntry {family}Single = {{",
        f'  "{family}", Precision::kSingle, {{{json.dumps(names)[1:-1]}}}, {{',
    ]
    for (kind, vendor), architectures in vendors.items():
        title = "Default" if kind == "All" else f"{vendor} {kind}s"
        lines += [f"    {{ // {title}", f'      kDeviceType{kind}, "{vendor}", {{']
        for architecture, rows in architectures.items():
            lines.append(f'        {{ "{architecture}", {{')
            for name, values in rows.items():
                label = f'Name{{"{name:50}"}}' if name else f"{'kDeviceNameDefault':58}"
                padded = str([*values, *[0] * (16 - len(values))])[1:-1]
                lines.append(f"          {{ {label}, Params{{ {padded} }} }},")
            lines.append("        } },")
        lines += ["      }", "    },"]
    return "\n".join(
        [*lines, "  }", "};", "", "} // namespace database", "} // namespace clblast", ""]
    )


def write_xdot(root, fallback=(64, 32), **cards):
    vendors = {
        ("GPU", "NVIDIA"): {
            "SM8.0": {"Old": (128, 32), **cards, "": (128, 32)},
            "default": {"": fallback},
        },
        ("All", "default"): {"default": {"": (32, 32)}},
    }
    path = Path(root, FOLDER, "xdot/xdot_32.hpp")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(header("Xdot", ["WGS1", "WGS2"], vendors))
    return path


def tuner_file(stage, times, **changes):
    name = f"WGS{stage}"
    results = [
        {"kernel": "k", "time": t, "parameters": {"PRECISION": 32, name: v}}
        for v, t in times.items()
    ]
    device = {"type": "GPU", "vendor": "NVIDIA", "architecture": "SM9.0", "name": "New"}
    document = {"kernel_family": f"xdot_{stage}", "precision": "32", "results": results}
    document |= {"best_kernel": "k", "best_time": "1.00", "arg_n": "2097152"}
    document["best_parameters"] = f"PRECISION=32 {name}={min(times, key=times.get)}"
    return json.dumps(document | {f"clblast_device_{k}": v for k, v in device.items()} | changes)
