! Calls a module's subroutine, for -finstrument-functions.
module solver
contains
  subroutine step(total)
    integer :: total
    total = total + 1
  end subroutine
end module

program calls
  use solver
  integer :: total = 0, round
  do round = 1, 5
    call step(total)
  end do
end program
