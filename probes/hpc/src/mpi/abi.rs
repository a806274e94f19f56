//! What differs between the binary interfaces of MPI.

use std::ffi::CStr;

use rustc_hash::FxHashMap;
use wakeline_probe::loaded::Object;

use crate::call::{Function, Word};

/// How the versions of MPICH and its relatives begin.
const MPICH_FAMILY: [&str; 5] =
    ["MPICH", "MVAPICH", "Intel(R) MPI", "MPI VERSION    : CRAY MPICH", "ParaStation MPI"];

/// A library as it was before we redirected it.
pub struct Library {
    pub object: Object,
    /// By their names after `PMPI_`.
    pub functions: FxHashMap<&'static str, Function>,
}

pub struct Abi {
    pub handle_bytes: usize,
    pub status_bytes: usize,
    /// Where a status has its source, in `int`s. The tag follows it.
    pub source_at: usize,
    pub no_status: Word,
    pub in_place: Word,
    pub any_source: i32,
    pub no_process: i32,
    pub root: i32,
    /// Cartesian, graph and distributed graph.
    pub topologies: [i32; 3],
    /// `MPI_THREAD_MULTIPLE`.
    pub most_threads: i32,
    pub world: Word,
    pub own: Word,
    pub no_communicator: Word,
    pub byte: Word,
    pub no_type: Word,
    pub no_operation: Word,
}

const MPICH: Abi = Abi {
    handle_bytes: 4,
    status_bytes: 20,
    source_at: 2,
    no_status: Word(1),
    in_place: Word(usize::MAX),
    any_source: -2,
    no_process: -1,
    root: -3,
    topologies: [2, 1, 3],
    most_threads: 3,
    world: Word(0x4400_0000),
    own: Word(0x4400_0001),
    no_communicator: Word(0x0400_0000),
    byte: Word(0x4c00_010d),
    no_type: Word(0x0c00_0000),
    no_operation: Word(0x5800_000e),
};

const STANDARD: Abi = Abi {
    handle_bytes: 8,
    status_bytes: 32,
    source_at: 0,
    no_status: Word::NULL,
    in_place: Word(1),
    any_source: -1,
    no_process: -3,
    root: -4,
    topologies: [211, 212, 213],
    most_threads: 4096,
    world: Word(0x101),
    own: Word(0x102),
    no_communicator: Word(0x100),
    byte: Word(0x247),
    no_type: Word(0x200),
    no_operation: Word(0x3d),
};

impl Library {
    /// The first line of what it says about itself.
    pub fn version(&self) -> String {
        let (mut text, mut len) = (vec![0u8; 1 << 16], 0);
        if let Some(function) = self.functions.get("Get_library_version") {
            function.call([Word::to(&mut text[..]), Word::to::<i32>(&mut len)]);
        }
        let text = CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy();
        text.lines().next().unwrap_or_default().replace('\t', " ").trim().into()
    }

    pub fn abi(&self, version: &str) -> Option<Abi> {
        let [mut major, mut minor] = [-1; 2];
        if let Some(function) = self.functions.get("Abi_get_version") {
            function.call([Word::to::<i32>(&mut major), Word::to::<i32>(&mut minor)]);
        }
        match major {
            1 => Some(STANDARD),
            2.. => None,
            _ if MPICH_FAMILY.iter().any(|name| version.starts_with(name)) => Some(MPICH),
            _ => self.open_mpi(),
        }
    }

    fn open_mpi(&self) -> Option<Abi> {
        let variable = |name: &CStr| {
            let own = self.object.find(name.to_bytes())?;
            // A program has its own copy of those that it names, and the library then uses that.
            // SAFETY: the string ends in NUL. The second call clears the error of the first.
            let (global, _) =
                unsafe { (libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()), libc::dlerror()) };
            Some(Word(if global.is_null() { own } else { global as usize }))
        };
        Some(Abi {
            status_bytes: 24,
            no_process: -2,
            topologies: [1, 2, 3],
            most_threads: 3,
            world: variable(c"ompi_mpi_comm_world")?,
            own: variable(c"ompi_mpi_comm_self")?,
            no_communicator: variable(c"ompi_mpi_comm_null")?,
            byte: variable(c"ompi_mpi_byte")?,
            no_type: variable(c"ompi_mpi_datatype_null")?,
            no_operation: variable(c"ompi_mpi_op_no_op")?,
            ..STANDARD
        })
    }
}

impl Abi {
    /// An argument that is a handle.
    #[inline]
    pub fn handle(&self, word: Word) -> Word {
        if self.handle_bytes == 4 { Word(word.0 as u32 as usize) } else { word }
    }

    #[inline]
    pub fn handle_at(&self, array: Word, index: usize) -> Word {
        if self.handle_bytes == 4 { Word(array.at::<u32>(index) as usize) } else { array.at(index) }
    }
}

macro_rules! functions {
    ($($name:ident)*) => {
        /// Those that we call ourselves. MPI 3 has them all.
        #[allow(non_snake_case)]
        pub struct Functions { $(pub $name: Function,)* }

        impl Functions {
            pub fn of(library: &Library) -> Option<Self> {
                Some(Self { $($name: *library.functions.get(stringify!($name))?,)* })
            }
        }
    };
}

functions! {
    Cartdim_get Comm_create_group Comm_create_keyval Comm_free Comm_group Comm_rank
    Comm_remote_group Comm_set_attr Comm_size Comm_test_inter Dist_graph_neighbors_count Get_count
    Get_elements_x Graph_neighbors_count Group_free Group_incl Group_size Group_translate_ranks
    Irecv Query_thread Send Test Test_cancelled Topo_test Type_size_x
}
