def X86 : Architecture<"x86-64", ["x86_64"]> {
  let requiredFeatures = ["64bit", "sse2"];
}

let architecture = X86 in {

def : DefaultCpu<"", "x86-64-v3">;

def : GeneralRegisters<"r64", 15, 64>;
def : FloatRegisters<"ymm", 16, 256, ["avx"]>;
def : FloatRegisters<"xmm", 16, 128>;

// maxps and minps need no rows: they are exactly the compare and select of the portable meaning.
def x86_vfmadd_ymm : Instruction<MultiplyAdd, f32x8, "llvm.fma", "vfmadd...ps.*ymm", ["fma"]>,
                     Cost<4, 200>;
def x86_vfmadd_xmm : Instruction<MultiplyAdd, f32x4, "llvm.fma", "vfmadd...ps.*xmm", ["fma"]>,
                     Cost<4, 200>;
def x86_vfmadd_ss  : Instruction<MultiplyAdd, f32x1, "llvm.fma", "vfmadd...ss", ["fma"]>,
                     Cost<4, 200>;

def : Cpus<["znver1"], ["fma"]>, Caches<32, 512, 64>,
      Pipeline<issue = 5, multiplyAdds = 100, latency = 5, loads = 100, broadcast = 1>;
def : Cpus<["znver2"], ["fma"]>, Caches<32, 512, 64>,
      Pipeline<issue = 5, multiplyAdds = 200, latency = 5, loads = 200, broadcast = 1>;
def : Cpus<["znver3"], ["fma"]>, Caches<32, 512, 64>,
      Pipeline<issue = 6, multiplyAdds = 200, latency = 4, loads = 200, broadcast = 1>;
def : Cpus<["znver4"], ["fma"]>, Caches<32, 1024, 64>,
      Pipeline<issue = 6, multiplyAdds = 200, latency = 4, loads = 200, broadcast = 1>;
def : Cpus<["haswell", "broadwell"], ["fma"]>, Caches<32, 256, 64>,
      Pipeline<issue = 4, multiplyAdds = 200, latency = 5, loads = 200, broadcast = 1>;
def : Cpus<["skylake"], ["fma"]>, Caches<32, 256, 64>,
      Pipeline<issue = 4, multiplyAdds = 200, latency = 4, loads = 200, broadcast = 1>;
def : Cpus<["icelake-server", "tigerlake"], ["fma"]>, Caches<48, 1280, 64>,
      Pipeline<issue = 5, multiplyAdds = 200, latency = 4, loads = 200, broadcast = 1>;
def : Cpus<["alderlake", "raptorlake", "sapphirerapids"], ["fma"]>, Caches<48, 1280, 64>,
      Pipeline<issue = 6, multiplyAdds = 200, latency = 4, loads = 300, broadcast = 1>;

def : OtherCpus<["fma"]>, Caches<32, 512, 64>,
      Pipeline<issue = 4, multiplyAdds = 200, latency = 4, loads = 200, broadcast = 1>;
def : OtherCpus<["avx"]>, Caches<32, 256, 64>,
      Pipeline<issue = 4, multiplyAdds = 100, latency = 3, loads = 100, broadcast = 1>;
def : OtherCpus, Caches<32, 256, 64>,
      Pipeline<issue = 4, multiplyAdds = 100, latency = 4, loads = 100, broadcast = 2>;

}
