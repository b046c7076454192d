; rdc
target triple = "amdgcn-amd-amdhsa"
@table = linkonce_odr constant [1 x ptr] [ptr @"a name"]
define hidden signext i8 @"a name"(ptr %f, float %x) {
  %s = call float @__ocml_sin_f32(float %x)
  %m = tail call float @__ocml_fmin_f32(float %s, float %x)
  %h = call <2 x half> @__ocml_sin_2f16(<2 x half> zeroinitializer)
  %i = fptosi float %m to i32
  %e = call i64 @llvm.read_register.i64(metadata !0)
  %r = call i32 asm sideeffect "v_mov_b32 $0, $1\0A", "=v,v"(i32 %i)
  call void asm sideeffect "", "~{memory}"()
  %n = call i32 (ptr, ...) %f(ptr null, i32 1)
  call void @elsewhere()
  ret i8 0
}
declare float @__ocml_sin_f32(float)
declare float @__ocml_fmin_f32(float, float)
declare <2 x half> @__ocml_sin_2f16(<2 x half>)
declare i64 @llvm.read_register.i64(metadata)
declare i32 @llvm.amdgcn.atomic.inc.i32.p0(ptr, i32, i32, i32, i1)
declare <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float, float)
declare i32 @llvm.amdgcn.mbcnt.lo.i32(i32, i32)
declare void @elsewhere()
