def X86 : Architecture<"x86-64", ["x86_64"]> {
  let triples = ["x86_64-linux-gnu"];
  let requiredFeatures = ["64bit", "sse2"];
  let oldestCpu = "x86-64";
}

def Leaf1Ecx : Word<CpuidEcx, 1>;
def Leaf7Ebx : Word<CpuidEbx, 7>;
def Leaf7Ecx : Word<CpuidEcx, 7>;
def Leaf7Edx : Word<CpuidEdx, 7>;
def Leaf7Sub1Eax : Word<CpuidEax, 7, 1>;
def Leaf7Sub1Edx : Word<CpuidEdx, 7, 1>;
def ExtendedEcx : Word<CpuidEcx, 0x80000001>;
// The register files that the operating system saves.
def Xcr0 : Word<Xgetbv, 0>;

let architecture = X86 in {

def : DefaultCpu<"", "x86-64-v3">;

def : GeneralRegisters<"r64", 15, 64>;
defvar Avx512 = ["avx512f", "avx512vl", "avx512bw", "avx512dq"];
def : FloatRegisters<"zmm", 32, 512, Avx512>, Vectors<"v">, InBlocks<128>, WithMasks;
def : FloatRegisters<"ymm, with AVX-512", 32, 256, ["avx512vl"]>, Vectors<"v">, InBlocks<128>;
def : FloatRegisters<"ymm", 16, 256, ["avx"]>, Vectors<"x">, InBlocks<128>;
def : FloatRegisters<"xmm", 16, 128>, Vectors<"x">;

// maxps and minps need no rows: they are exactly the compare and select of the portable meaning.
def x86_vfmadd_zmm : Instruction<MultiplyAdd, f32x16, "llvm.fma", "vfmadd...ps.*zmm", Avx512>,
                     WithMemoryForm, Cost<4, 200>;
def x86_vfmadd_ymm : Instruction<MultiplyAdd, f32x8, "llvm.fma", "vfmadd...ps.*ymm", ["fma"]>,
                     WithMemoryForm, Cost<4, 200>;
def x86_vfmadd_xmm : Instruction<MultiplyAdd, f32x4, "llvm.fma", "vfmadd...ps.*xmm", ["fma"]>,
                     Cost<4, 200>;
def x86_vfmadd_ss  : Instruction<MultiplyAdd, f32x1, "llvm.fma", "vfmadd...ss", ["fma"]>,
                     Cost<4, 200>;

def x86_vcmpltps_zmm  : Instruction<IsLess, f32x16, "", "vcmpltps.*zmm", Avx512>, Cost<4, 100>;
def x86_vblendmps     : Instruction<Select, f32x16, "", "(vblendmps|vmov[au]ps).*zmm.*k", Avx512>,
                        Cost<1, 200>;
def x86_vcvtdq2ps_zmm : Instruction<FromInteger, f32x16, "", "vcvtdq2ps.*zmm", Avx512>, Cost<4, 200>;
def x86_vcvtph2ps_zmm : Instruction<FromHalf, f32x16, "", "vcvtph2ps.*zmm", Avx512>, From<f16x16>,
                        Cost<7, 100>;

def x86_vcmpltps  : Instruction<IsLess, f32x8, "", "vcmpltps.*ymm", ["avx"]>, Cost<4, 200>;
def x86_cmpltps   : Instruction<IsLess, f32x4, "", "cmp[n]?ltps.*xmm", []>, Cost<4, 200>;
def x86_vblendvps : Instruction<Select, f32x8, "", "vblendvps.*ymm", ["avx"]>, Cost<2, 100>;
def x86_vcvtdq2ps : Instruction<FromInteger, f32x8, "", "vcvtdq2ps.*ymm", ["avx"]>, Cost<4, 200>;
def x86_cvtdq2ps  : Instruction<FromInteger, f32x4, "", "cvtdq2ps.*xmm", []>, Cost<4, 200>;

def x86_vcvtph2ps : Instruction<FromHalf, f32x8, "", "vcvtph2ps.*ymm", ["f16c"]>, From<f16x8>,
                    Cost<6, 100>;

defvar Vnni512 = Avx512 # ["avx512vnni"];
def x86_vpdpbusd_zmm
    : Instruction<MixedDotProduct, i32x16, "llvm.x86.avx512.vpdpbusd.512", "vpdpbusd.*zmm", Vnni512>,
      From<i8x64>, Arguments<["c", "b", "a"]>, WithMemoryForm, Cost<5, 200>;
def x86_vpdpwssd_zmm
    : Instruction<DotProduct, i32x16, "llvm.x86.avx512.vpdpwssd.512", "vpdpwssd.*zmm", Vnni512>,
      From<i16x32>, Arguments<["c", "a", "b"]>, WithMemoryForm, Cost<5, 200>;

// For 256 bits, VNNI comes in two encodings.
foreach form = [["vex", "avxvnni", "avx2"], ["evex", "avx512vnni", "avx512vl"]] in {
  def x86_vpdpbusd_ # form[0]
      : Instruction<MixedDotProduct, i32x8, "llvm.x86.avx512.vpdpbusd.256", "vpdpbusd.*ymm",
                    !tail(form)>, From<i8x32>, Arguments<["c", "b", "a"]>,
        WithMemoryForm, Cost<5, 200>;
  def x86_vpdpwssd_ # form[0]
      : Instruction<DotProduct, i32x8, "llvm.x86.avx512.vpdpwssd.256", "vpdpwssd.*ymm",
                    !tail(form)>, From<i16x16>, Arguments<["c", "a", "b"]>,
        WithMemoryForm, Cost<5, 200>;
}

// These count the addition that follows, and only it holds up the next step.
def x86_vpmaddwd_zmm : Instruction<DotProduct, i32x16, "llvm.x86.avx512.pmaddw.d.512",
                                   "(vpmaddwd|vpdpwssd).*zmm", Avx512>,
                       From<i16x32>, Arguments<["a", "b"]>, WithMemoryForm, Cost<1, 100>;
def x86_vpmaddwd : Instruction<DotProduct, i32x8, "llvm.x86.avx2.pmadd.wd",
                               "(vpmaddwd|vpdpwssd).*ymm", ["avx2"]>,
                   From<i16x16>, Arguments<["a", "b"]>, WithMemoryForm, Cost<1, 160>;
def x86_pmaddwd  : Instruction<DotProduct, i32x4, "llvm.x86.sse2.pmadd.wd",
                               "(pmaddwd|vpdpwssd).*xmm", []>,
                   From<i16x8>, Arguments<["a", "b"]>, Cost<1, 150>;
def x86_vpmaddubsw_zmm : Instruction<ShortDotProduct, i32x16, "llvm.x86.avx512.pmaddubs.w.512",
                                     "vpmaddubsw.*zmm", Avx512>,
                         From<i8x64>, Arguments<["b", "a"]>, Cost<1, 100>;
def x86_vpmaddubsw : Instruction<ShortDotProduct, i32x8, "llvm.x86.avx2.pmadd.ub.sw",
                                 "vpmaddubsw.*ymm", ["avx2"]>,
                     From<i8x32>, Arguments<["b", "a"]>, Cost<1, 160>;

// Left to itself, LLVM narrows 512 bits in three to five times as many steps.
def x86_vpackssdw_zmm
    : Instruction<Narrow, i16x32, "llvm.x86.avx512.packssdw.512", "vpackssdw.*zmm", Avx512>,
      From<i32x32>, Arguments<["blocks"]>, Cost<4, 50>;
def x86_vpacksswb_zmm
    : Instruction<Narrow, i8x64, "llvm.x86.avx512.packsswb.512", "vpacksswb.*zmm", Avx512>,
      From<i16x64>, Arguments<["blocks"]>, Cost<4, 50>;
def x86_vpackssdw : Instruction<Narrow, i16x16, "llvm.x86.avx2.packssdw", "vpackssdw.*ymm", ["avx2"]>,
                    From<i32x16>, Arguments<["blocks"]>, Cost<4, 100>;
def x86_packssdw  : Instruction<Narrow, i16x8, "", "packssdw.*xmm|vpmovsdw", []>, From<i32x8>,
                    Cost<1, 100>;
def x86_vpermi2b  : Instruction<LookUp, i8x64, "llvm.x86.avx512.vpermi2var.qi.512",
                                "vperm[it]2b.*zmm", Avx512 # ["avx512vbmi"]>,
                    From<i8x128>, Arguments<["a", "b", "a"]>, Cost<5, 100>;
def x86_vpshufb_zmm : Instruction<LookUp, i8x64, "llvm.x86.avx512.pshuf.b.512", "vpshufb.*zmm",
                                  Avx512>, From<i8x16>, Cost<1, 100>;
def x86_vpshufb   : Instruction<LookUp, i8x32, "llvm.x86.avx2.pshuf.b", "vpshufb.*ymm", ["avx2"]>,
                    From<i8x16>, Cost<1, 200>;

// These take two turns for 512 bits.
def : Cpus<["znver4"], Avx512>, Caches<32, 1024, 64>,
      Pipeline<issue = 6, multiplyAdds = 100, latency = 4, loads = 100, broadcast = 1, adds = 100>;
def : Cpus<["icelake-client", "tigerlake", "rocketlake"], Avx512>, Caches<48, 512, 64>,
      Pipeline<issue = 5, multiplyAdds = 100, latency = 4, loads = 200, broadcast = 1>;

def : Cpus<["znver5"], ["fma"]>, Caches<48, 1024, 64>,
      Pipeline<issue = 8, multiplyAdds = 200, latency = 4, loads = 200, broadcast = 1, adds = 200>;
def : Cpus<["skylake-avx512", "cascadelake", "cooperlake"], ["fma"]>, Caches<32, 1024, 64>,
      Pipeline<issue = 4, multiplyAdds = 200, latency = 4, loads = 200, broadcast = 1>;
def : Cpus<["sapphirerapids", "emeraldrapids", "graniterapids"], ["fma"]>, Caches<48, 2048, 64>,
      Pipeline<issue = 6, multiplyAdds = 200, latency = 4, loads = 200, broadcast = 1>;
def : Cpus<["znver1"], ["fma"]>, Caches<32, 512, 64>,
      Pipeline<issue = 5, multiplyAdds = 100, latency = 5, loads = 100, broadcast = 1>;
def : Cpus<["znver2"], ["fma"]>, Caches<32, 512, 64>,
      Pipeline<issue = 5, multiplyAdds = 200, latency = 5, loads = 200, broadcast = 1>;
def : Cpus<["znver3"], ["fma"]>, Caches<32, 512, 64>,
      Pipeline<issue = 6, multiplyAdds = 200, latency = 4, loads = 200, broadcast = 1, stores = 8>;
def : Cpus<["znver4"], ["fma"]>, Caches<32, 1024, 64>,
      Pipeline<issue = 6, multiplyAdds = 200, latency = 4, loads = 200, broadcast = 1>;
def : Cpus<["haswell", "broadwell"], ["fma"]>, Caches<32, 256, 64>,
      Pipeline<issue = 4, multiplyAdds = 200, latency = 5, loads = 200, broadcast = 1>;
def : Cpus<["skylake"], ["fma"]>, Caches<32, 256, 64>,
      Pipeline<issue = 4, multiplyAdds = 200, latency = 4, loads = 200, broadcast = 1>;
def : Cpus<["icelake-server"], ["fma"]>, Caches<48, 1280, 64>,
      Pipeline<issue = 5, multiplyAdds = 200, latency = 4, loads = 200, broadcast = 1>;
def : Cpus<["alderlake", "raptorlake"], ["fma"]>, Caches<48, 1280, 64>,
      Pipeline<issue = 6, multiplyAdds = 200, latency = 4, loads = 300, broadcast = 1>;

def : OtherCpus<["fma"]>, Caches<32, 512, 64>,
      Pipeline<issue = 4, multiplyAdds = 200, latency = 4, loads = 200, broadcast = 1>;
def : OtherCpus<["avx"]>, Caches<32, 256, 64>,
      Pipeline<issue = 4, multiplyAdds = 100, latency = 3, loads = 100, broadcast = 1>;
def : OtherCpus, Caches<32, 256, 64>,
      Pipeline<issue = 4, multiplyAdds = 100, latency = 4, loads = 100, broadcast = 2>;

def : Bit<["sse3"], Leaf1Ecx, 0>;
def : Bit<["ssse3"], Leaf1Ecx, 9>;
def : Bit<["fma"], Leaf1Ecx, 12>;
def : Bit<["sse4.1"], Leaf1Ecx, 19>;
def : Bit<["sse4.2"], Leaf1Ecx, 20>;
def : Bit<["movbe"], Leaf1Ecx, 22>;
def : Bit<["popcnt"], Leaf1Ecx, 23>;
def : Bit<["avx"], Leaf1Ecx, 28>;
def : Bit<["f16c"], Leaf1Ecx, 29>;
def : Bit<["sahf"], ExtendedEcx, 0>;
def : Bit<["lzcnt"], ExtendedEcx, 5>;
def : Bit<["sse4a"], ExtendedEcx, 6>;
def : Bit<["xop"], ExtendedEcx, 11>;
def : Bit<["fma4"], ExtendedEcx, 16>;
def : Bit<["tbm"], ExtendedEcx, 21>;

// xgetbv faults unless the operating system has enabled it.
def : Bit<["avx"], Leaf1Ecx, 27>;
def : AllBits<["avx"], Xcr0, 0x06>;
def : AllBits<["avx512f"], Xcr0, 0xE0>;

// A leaf beyond the CPU's last returns rubbish. Each later feature comes with one of these.
def : Probe<["bmi", "bmi2", "avx2", "gfni", "egpr"], Word<CpuidEax, 0>, 0xFFFFFFFF, 7>;
def : Bit<["bmi"], Leaf7Ebx, 3>;
def : Bit<["avx2"], Leaf7Ebx, 5>;
def : Bit<["bmi2"], Leaf7Ebx, 8>;
def : Bit<["avx512f"], Leaf7Ebx, 16>;
def : Bit<["avx512dq"], Leaf7Ebx, 17>;
def : Bit<["avx512ifma"], Leaf7Ebx, 21>;
def : Bit<["avx512cd"], Leaf7Ebx, 28>;
def : Bit<["avx512bw"], Leaf7Ebx, 30>;
def : Bit<["avx512vl"], Leaf7Ebx, 31>;
def : Bit<["avx512vbmi"], Leaf7Ecx, 1>;
def : Bit<["avx512vbmi2"], Leaf7Ecx, 6>;
def : Bit<["gfni"], Leaf7Ecx, 8>;
def : Bit<["avx512vnni"], Leaf7Ecx, 11>;
def : Bit<["avx512bitalg"], Leaf7Ecx, 12>;
def : Bit<["avx512vpopcntdq"], Leaf7Ecx, 14>;
def : Bit<["avx512fp16"], Leaf7Edx, 23>;
def : Bit<["avxvnni"], Leaf7Sub1Eax, 4>;
def : Bit<["avx512bf16"], Leaf7Sub1Eax, 5>;
def : Bit<["avxifma"], Leaf7Sub1Eax, 23>;
def : Bit<["avxvnniint8"], Leaf7Sub1Edx, 4>;
def : Bit<["avxneconvert"], Leaf7Sub1Edx, 5>;
def : Bit<["avxvnniint16"], Leaf7Sub1Edx, 10>;
def : Bit<["avx10.2"], Leaf7Sub1Edx, 19>;
def : Bit<["egpr", "ndd", "nf", "ccmp", "cf", "push2pop2", "ppx", "zu"], Leaf7Sub1Edx, 21>;
def : Probe<["avx10.2"], Word<CpuidEbx, 0x24>, 0xFF, 2>;
def : Bit<["egpr"], Xcr0, 19>;

// Plain loads acquire, plain stores release, and a locked instruction is a full barrier.
def X86Lock : AtomicFamily<"`lock`", "defined(__x86_64__) && defined(__LP64__)", "r", ["pause"]>;

foreach order = Load.orderings in
  def : Atomic<X86Lock, Load, order, ["mov (%[address]), %[old]"]>;
foreach order = Store.orderings in
  def : Atomic<X86Lock, Store, order,
               !if(order.isTotal, ["mov %[value], %[scratch]", "xchg %[scratch], (%[address])"],
                                  ["mov %[value], (%[address])"])>;
foreach order = AllOrderings in {
  def : Atomic<X86Lock, Add, order, ["mov %[value], %[old]", "lock xadd %[old], (%[address])"]>;
  def : Atomic<X86Lock, Exchange, order, ["mov %[value], %[old]", "xchg %[old], (%[address])"]>;
  def : Atomic<X86Lock, CompareExchange, order,
               ["mov %[expected], %%rax", "lock cmpxchg %[value], (%[address])",
                "mov %%rax, %[old]"], ["rax"]>;
}

}
