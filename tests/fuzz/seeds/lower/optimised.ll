@shared.tile = external thread_local global [8 x i64], align 8
@device.limit = hidden global { i32, double } zeroinitializer, align 8
define hidden void @kernel.scale(ptr %0, i32 %1) "hiprt-most-threads"="64" {
  %3 = tail call i32 @hiprt_lane_index(i32 0)
  %4 = icmp slt i32 %3, %1
  br i1 %4, label %5, label %9, !dbg !4

5:
  %6 = getelementptr inbounds float, ptr %0, i32 %3
  %7 = load atomic i32, ptr %6 monotonic, align 4, !dbg !4
  %8 = cmpxchg ptr %6, i32 %7, i32 0 seq_cst seq_cst
  call void @llvm.memcpy.p0.p0.i64(ptr @shared.tile, ptr getelementptr (i8, ptr @device.limit, i64 8), i64 8, i1 false)
  call void @llvm.memset.p0.i32(ptr %0, i8 0, i32 %1, i1 false)
  br label %9

9:
  ret void
}
declare i32 @hiprt_lane_index(i32)
