target triple = "amdgcn-amd-amdhsa"
%struct.pair = type { i32, [2 x <4 x float>], %struct.inner }
%struct.inner = type <{ i8, half, ptr addrspace(1) }>
@tile = internal addrspace(3) global [64 x float] undef, align 16
@spare = external addrspace(3) global [0 x i8], align 4
@count = protected addrspace(1) externally_initialized global i32 3, align 4
@text = private addrspace(4) constant [3 x i8] c"%d\00", align 1
@__oclc_wavefrontsize64 = external addrspace(4) constant i8
@other = internal alias void (ptr), ptr @helper
define linkonce_odr void @helper(ptr %p) #1 {
  %v = load volatile i32, ptr %p, align 4
  %w = call i32 @llvm.amdgcn.ds.bpermute(i32 %v, i32 1)
  call void @llvm.amdgcn.s.barrier()
  ret void
}
define protected amdgpu_kernel void @sum(ptr addrspace(1) %a, ptr addrspace(4) byref(%struct.pair) align 16 %b) #0 !dbg !1 {
entry:
  %own = alloca i32, align 4, addrspace(5)
  %t = call i64 @__ockl_get_local_id(i32 0) #1, !dbg !2
  br label %loop
loop:
  store float 1.0, ptr addrspacecast (ptr addrspace(3) @tile to ptr), align 4
  call void @helper(ptr %a)
  %old = atomicrmw add ptr @count, i32 1 syncscope("agent") seq_cst, align 4
  br i1 true, label %loop, label %end
end:
  ret void
}
declare i64 @__ockl_get_local_id(i32) #1
declare i32 @llvm.amdgcn.ds.bpermute(i32, i32)
declare void @llvm.amdgcn.s.barrier()
attributes #0 = { "amdgpu-flat-work-group-size"="1,256" }
attributes #1 = { noinline }
!llvm.dbg.cu = !{!0}
!2 = !DILocation(line: 3, scope: !1)
