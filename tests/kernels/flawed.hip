// A sound copy kernel, and the ways in which a kernel or a compiler can spoil one.
#define KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(64, 256))) void
#define DEVICE __attribute__((device, always_inline)) inline

using Quad = float __attribute__((ext_vector_type(4)));

template <class T, class Change>
DEVICE void copy(T* to, const T* from, unsigned count, Change change) {
#pragma unroll 1
  for (unsigned i = __builtin_amdgcn_workitem_id_x(); i < count; i += 256) to[i] = change(from[i]);
}

DEVICE void copy_quads(Quad* to, const Quad* from, unsigned count) {
  copy(to, from, count, [](Quad value) { return value; });
}

KERNEL sound(Quad* to, const Quad* from, unsigned count) { copy_quads(to, from, count); }

KERNEL narrow(double* to, const double* from, unsigned count) {
  copy(to, from, count, [](double value) { return value; });
}

KERNEL wide_outside_its_loop(Quad* to, const Quad* from, unsigned count) {
  const unsigned own = count + __builtin_amdgcn_workitem_id_x();
  to[own] = from[own];
  copy(reinterpret_cast<float*>(to), reinterpret_cast<const float*>(from), count,
       [](float value) { return value; });
}

KERNEL busy(Quad* to, const Quad* from, unsigned count) {
  copy(to, from, count, [](Quad value) { return 3 / value; });
}

KERNEL spills(Quad* to, const Quad* from, unsigned count) {
  volatile unsigned on_stack[64];
  on_stack[count % 64] = count;
  copy_quads(to, from, on_stack[count / 64 % 64]);
}

KERNEL many_registers(Quad* to, const Quad* from, unsigned count) {
  asm volatile("" : : : "v127");
  copy_quads(to, from, count);
}

KERNEL much_lds(Quad* to, const Quad* from, unsigned count) {
  static __attribute__((shared)) volatile unsigned lds[8192];
  lds[count % 8192] = count;
  copy_quads(to, from, lds[count / 8192 % 8192]);
}
