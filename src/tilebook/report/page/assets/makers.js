// Find the pass that made a line: the first that added a call of the same operator for its Python line.

// What the code generator prints for an operator, where the two names differ.
const PRINTED_AS = {
  __syncthreads: "tvm_storage_sync",
  __sync_thread_partial: "tvm_storage_sync",
  cp_async_commit: "ptx_commit_group",
  cp_async_wait: "ptx_wait_group",
  cp_async_gs: "ptx_cp_async",
  cp_async_gs_conditional: "ptx_cp_async",
  mma_sync: "ptx_mma",
  wgmma_rs: "ptx_wgmma_rs",
  wgmma_ss: "ptx_wgmma_ss",
};

function operatorOf(text, language) {
  if (language === "ir") return text.match(/^\s*T\.(\w+)\(/)?.[1];
  const printed = language === "cuda" && text.match(/^\s*(?:tl::)?(\w+)[<(]/)?.[1];
  return PRINTED_AS[printed] ?? (printed && printed.replace(/(ptx_..matrix)_.*/, "$1"));
}

/** The origin of each call of `operator` in one snapshot of the IR. */
function callsIn(data, snapshot, operator) {
  const calls = (line) => data.lines.ir[line].map(([, text]) => text).join("").startsWith(`T.${operator}(`);
  return snapshot.origins.filter((_, at) => calls(snapshot.raw.text[at]));
}

/** A sentence on the pass that made a row, or "" if that is not known or the reader wrote it. */
function describeMaker(data, row, language) {
  const operator = operatorOf(row.lastChild.textContent, language);
  const origin = row.dataset.origin ?? null;
  for (const run of operator ? data.passes.filter((each) => each.changed) : []) {
    const [before, after] = [run.before, run.after].map((at) => callsIn(data, data.snapshots[at], operator));
    if (before.includes(origin)) break;
    if (after.includes(origin) && after.length > before.length) return _("The pass {{1}} first made such a line.", run.key);
  }
  return "";
}
