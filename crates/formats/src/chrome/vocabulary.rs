//! What PyTorch calls its collectives and its types.

/// NCCL's name for a collective, from any of PyTorch's such as `_all_gather_base`.
pub fn operation(name: &[u8]) -> Option<&'static str> {
    const KNOWN: [(&[u8], &str); 11] = [
        (b"allreduce", "AllReduce"),
        (b"allgather", "AllGather"),
        (b"reducescatter", "ReduceScatter"),
        (b"alltoall", "AlltoAll"),
        (b"broadcast", "Broadcast"),
        (b"reduce", "Reduce"),
        (b"barrier", "Barrier"),
        (b"gather", "Gather"),
        (b"scatter", "Scatter"),
        (b"send", "Send"),
        (b"recv", "Recv"),
    ];
    let letters: Vec<_> = name.iter().copied().filter(|&byte| byte != b'_').collect();
    KNOWN.iter().find(|(start, _)| letters.starts_with(start)).map(|&(_, name)| name)
}

/// From the name of a `ScalarType` or of its C++ type.
pub fn element_bytes(dtype: &[u8]) -> Option<i64> {
    let name = dtype.strip_prefix(b"c10::").unwrap_or(dtype).to_ascii_lowercase();
    Some(match &name[..] {
        b"byte" | b"char" | b"bool" | b"signed char" | b"unsigned char" => 1,
        name if name.starts_with(b"float8") => 1,
        b"half" | b"bfloat16" | b"short" | b"short int" | b"uint16" => 2,
        b"float" | b"int" | b"uint32" | b"complexhalf" => 4,
        b"double" | b"long" | b"long int" | b"uint64" | b"complexfloat" | b"complex<float>" => 8,
        b"complexdouble" | b"complex<double>" => 16,
        _ => return None,
    })
}

/// A number that all members give a process group. Groups that were split off at once share
/// their name, so the ranks count too. FNV-1a, cut to what any tool can hold.
pub fn group_id(name: &[u8], ranks: &[u8]) -> i64 {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = name.iter().chain(b"\0").chain(ranks).fold(0xcbf2_9ce4_8422_2325, step);
    ((hash ^ hash >> 48) & ((1 << 48) - 1)) as i64
}
