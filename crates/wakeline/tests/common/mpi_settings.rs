//! The environment in which tests start MPI jobs.

/// Jobs stay on this machine, share its cores, and start without a search for networks.
pub const SETTINGS: [(&str, &str); 12] = [
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
    ("OMPI_MCA_hwloc_base_binding_policy", "none"),
    ("OMPI_MCA_mpi_yield_when_idle", "1"),
    ("OMPI_MCA_oob_tcp_if_include", "lo"),
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_btl", "self,vader"),
    ("OMPI_MCA_osc", "^ucx"),
    ("UCX_TLS", "self,sm"),
    ("HYDRA_IFACE", "lo"),
    ("MPIEXEC_TIMEOUT", "120"),
];
