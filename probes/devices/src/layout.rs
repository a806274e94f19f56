//! Describes another library's structures and constants, so that tests can check each offset, size
//! and number against that library's headers.

/// Each structure becomes a pointer with a method for each field. `assertions` are in C.
macro_rules! layouts {
    (
        $(const $constant:ident: $constant_type:ty = $number:literal, $c_constant:literal;)*
        $(struct $name:ident = $c_name:literal {
            $($field:ident: $type:ty = $offset:literal, $c_field:literal;)*
        })*
    ) => {
        $(pub const $constant: $constant_type = $number;)*

        $(
            /// Only the library makes these, and they last for the call that it passes them to.
            #[derive(Clone, Copy)]
            #[repr(transparent)]
            pub struct $name(pub *const u8);

            #[allow(unsafe_code)]
            impl $name {$(
                pub fn $field(self) -> $type {
                    // SAFETY: the tests have checked that the field lies there.
                    unsafe { self.0.add($offset).cast::<$type>().read_unaligned() }
                }
            )*}
        )*

        #[cfg(test)]
        #[allow(dead_code, reason = "the tests of `record` include this file")]
        pub fn assertions() -> Vec<String> {
            vec![
                $(format!("{} == {}", $c_constant, $constant),)*
                $($(format!(
                    "offsetof({0}, {1}) == {2} && sizeof((({0} *)0)->{1}) == {3}",
                    $c_name, $c_field, $offset, size_of::<$type>()
                ),)*)*
            ]
        }
    };
}
