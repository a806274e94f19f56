! The same exchange in each Fortran binding, on two ranks. It writes what expect.h does.
program binding
#if defined(F08)
    use mpi_f08
    implicit none
    type(MPI_Request) :: requests(2)
    type(MPI_Comm) :: reversed
#else
#if defined(MODULE)
    use mpi
    implicit none
#else
    implicit none
    include 'mpif.h'
#endif
    integer :: requests(2), reversed
#endif
    integer :: rank, other, error
    integer, asynchronous :: sent(20) = 0, received(20) = 0

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    other = 1 - rank
    open (10, file='expected-'//achar(48 + rank))

    if (rank == 0) call MPI_Send(sent, 3, MPI_INTEGER, 1, 1, MPI_COMM_WORLD, error)
    if (rank == 0) write (10, *) 'message', 0, 1, 1, 12
    if (rank == 1) call MPI_Recv(received, 20, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &
                                 MPI_STATUS_IGNORE, error)

    call MPI_Comm_split(MPI_COMM_WORLD, 0, other, reversed, error)
    call MPI_Irecv(received, 20, MPI_INTEGER, MPI_ANY_SOURCE, 2, reversed, requests(1), error)
    call MPI_Isend(sent, 5 + rank, MPI_INTEGER, rank, 2, reversed, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    write (10, *) 'message', rank, other, 2, 20 + 4*rank

    received(1 + 2*rank) = 7 + rank
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, received, 2, MPI_INTEGER, MPI_COMM_WORLD, error)
    if (received(1) /= 7 .or. received(3) /= 8) error stop
    write (10, *) 'collective', rank, 'MPI_Allgather', -1, 8, 16
    call MPI_Barrier(reversed, error)
    write (10, *) 'collective', rank, 'MPI_Barrier', -1, 0, 0
    call MPI_Finalize(error)
end program
