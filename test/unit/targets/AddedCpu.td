// The example of docs/targets.md.

include "All.td"

let architecture = AArch64 in
def : Cpus<["cortex-x4"]>, Caches<64, 2048, 64>,
      Pipeline<issue = 10, multiplyAdds = 400, latency = 4, loads = 300, broadcast = 1>;
