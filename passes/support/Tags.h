// Every tag that carries state in the IR from one step to a later one, with the
// code that writes it and the code that reads it. The names that the host and
// device runtimes read are in runtime/abi.
//
// Four tags have no name of ours:
// - !nosanitize, on the accesses that the checks themselves make. Writer:
//   exemptFromChecks. Readers: accessesOf, uninit/Tracker, tuning/ColdSaves.
// - The implicit-code bit of a DILocation, on the source's scalar accesses.
//   Writer and reader: uninit/CodeOrigin.
// - The attribute `cold`, on the entries of the slow path. Writer:
//   runtime/device. Readers: tuning/.
// - Annotations that start with abi::TypesAnnotation. Writer: frontend/.
//   Reader: calls/TypeTables.

#ifndef CUDASAN_PASSES_SUPPORT_TAGS_H
#define CUDASAN_PASSES_SUPPORT_TAGS_H

#include "runtime/abi/Version.h"

namespace cudasan::tag {

// Of the module
// -------------

// Flag: the pipeline has run, so a second compile, as at a device link, must
// leave the module alone. Writer: cudasan-seal. Reader: isPending.
constexpr char Instrumented[] = "cudasan.instrumented";

// Flag: the module comes from PTX. Writer: liftModule. Reader: isLifted.
constexpr char Lifted[] = "cudasan.lifted";

// Named metadata: pairs of a function's linkage name and the abi::CheckBits
// that the user has turned off in it. Writer: applyIgnorelists. Reader:
// IgnoredChecks.
constexpr char Ignored[] = "cudasan.ignored";

// Metadata
// --------

// On a kernel: the type table of its parameters. Writer: takeTypeTables.
// Reader: defineKernelTypes.
constexpr char Types[] = "cudasan.types";

// On an access that has its access marker. Writer and reader:
// updateAccessMarkers, which runs many times.
constexpr char Marked[] = "cudasan.marked";

// On an access that has its test for use after scope. Writer and reader:
// bounds/Scopes, which runs many times.
constexpr char Scoped[] = "cudasan.scoped";

// On a kernel: the nodes and steps of its plan. On an instruction: for each
// access, the size and alignment that the host proves, or null. Writer:
// recordObligations. Readers: direct/DirectCopy, and provenAlignment for
// bounds/ and uninit/.
constexpr char Obligations[] = "cudasan.obligations";

// On `select true, Pointer, Own`: an access through Pointer, into another
// block's shared memory, is checked at Own. It is a select because a load can
// have no bundle. Writer: ptx/HiddenAccesses. Reader: accessesOf.
constexpr char Redirection[] = "cudasan.redirection";

// On a GEP or an access marker whose offset may hold a pointer difference.
// Writer: markRebasingOffsets. Readers: access/Roots, bounds/, uninit/PointsTo.
constexpr char Rebasing[] = "cudasan.rebasing";

// On a no-op cast at which a pointer's bounds are looked up again. Writer:
// calls/BoundsRefresh. Readers: access/Roots, bounds/Provenance,
// uninit/PointsTo.
constexpr char Refresh[] = "cudasan.refresh";

// On an instruction: the bytes of its thread::SyncRole. Writer: assignRoles.
// Readers: thread/Hooks, thread/Inputs.
constexpr char SyncRole[] = "cudasan.role";

// On an instruction that a traced launch records. Writer and reader:
// stream/StreamCheck, before and after the other checks add their own.
constexpr char Traced[] = "cudasan.traced";

// On a load that has been taken out of its branch, and that nothing may move
// until it is put back. Writer: uninit/Flattening. Readers: bounds/CheckPlan,
// uninit/Accesses.
constexpr char PinnedLoad[] = "cudasan.pinned_load";

// On an access of a fast body that needs no poison test. Writer and reader:
// uninit/FastBody.
constexpr char Trusted[] = "cudasan.trusted";

// On `select IsUnwritten, V, V`: a read of a promoted local, with its name,
// size and offset. Writer: resolveLocalPoison. Readers: uninit/.
constexpr char RegisterRead[] = "cudasan.register_read";

// Operand bundles
// ---------------
// They are on inline PTX and NVVM intrinsics. Writer: ptx/HiddenAccesses.

// The accesses that the call makes. Reader: accessesOf.
constexpr char Accesses[] = "cudasan.accesses";
// One for each access through a tensor map or a handle. Reader:
// delegatedAccessesOf.
constexpr char DelegatedAccess[] = "cudasan.delegated";
// The call may make other accesses too. Readers: bounds/Remarks, uninit/.
constexpr char UnknownAccess[] = "cudasan.unknown";
// An integer equal to each result. Reader: ptx/AddressTracer.
constexpr char Outputs[] = "cudasan.outputs";

// Function attributes
// -------------------

// On each function of the device runtime, and on its debugger traps. Writer:
// linkDeviceRuntime. Readers: tuning/, cpu/.
constexpr char Runtime[] = "cudasan-runtime";

// On a kernel's direct or traced copy. Writer and reader: calls/KernelClone.
constexpr char DirectCopy[] = "cudasan-direct";
constexpr char TracedCopy[] = "cudasan-traced";

// On a kernel. Writer: capRegisters. Readers, in this order:
// grantSpareRegisters, separateCappedCallees.
constexpr char MayRaiseCap[] = "cudasan-may-grow";
constexpr char NeedsOwnCallees[] = "cudasan-needs-own-callees";

// Globals and marker functions
// ----------------------------

// A function that reads each variable until the checks go in. Writer:
// pinVariables. Reader: unpinVariables.
constexpr char Pin[] = "cudasan.pin";

// On a host function that orders nothing. Writer: markQuietFunctions. Reader:
// listQuietFunctions.
constexpr char Quiet[] = "cudasan-quiet";
// The host's list of quiet functions. Writer: listQuietFunctions. Reader:
// redirectHostCalls.
constexpr char QuietFunctions[] = "cudasan.quiet";

// The start of the name of a constant that describes an access marker. Writer:
// insertAccessMarker. Reader: AccessMarker::of.
constexpr char MarkerInfoPrefix[] = "cudasan.marker";

// The start of the name of the variable that a local starts as a copy of, and
// of the identity function that keeps the line of a scalar's read. Writer:
// poisonLocals. Readers: dropNeedlessReads, resolveLocalPoison.
constexpr char UnwrittenPrefix[] = "__cudasan_unwritten.";
constexpr char ScalarReadPrefix[] = "__cudasan_read.";

// The start of the name of a bounds clone. Writer: addBoundsClones. Readers:
// hideCloneBodies, and the device link.
constexpr char BoundsClonePrefix[] = CUDASAN_SYMBOL_NAME(checked_);

// `void (const char *Operation)`, called where inline PTX has no lowering for
// the CPU device. Writer: cpu/LowerPtx. Reader: cpu/LowerCalls, in the host's
// compile.
constexpr char Unsupported[] = "cudasan.unsupported";

// The abi::CpuModule of a retargeted module. Writer: defineModuleTable. Reader:
// importDeviceCode.
constexpr char CpuModuleTable[] = "__cudasan_cpu_module";

// From headers and the device runtime
// -----------------------------------

// The function behind the range requests of <cudasan/cudasan.h>. Reader:
// rangeRequestOf.
constexpr char RangeRequest[] = "__cudasan_range";

// The start of the annotation of CUDASAN_NO_SANITIZE. Reader: applyIgnorelists.
constexpr char NoSanitizePrefix[] = "cudasan.no_sanitize:";

// The start of an annotation that names a kernel attribute, and the section of
// a __managed__ variable. Writer: include/cudasan/nvcc. Reader: dialect/.
constexpr char KernelAttributePrefix[] = "nvvm.";
constexpr char ManagedSection[] = "cudasan.managed";

// A comment in the asm statement that tests whether an address can be read.
// Writer: runtime/device. Reader: exportDeviceCode.
constexpr char Probe[] = "cudasan probe";

} // namespace cudasan::tag

#endif // CUDASAN_PASSES_SUPPORT_TAGS_H
