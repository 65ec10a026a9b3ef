//! One line adds a module and puts what it defines into a list.

/// Declares each module, and lists the constant `$item` of each, in order.
#[macro_export]
macro_rules! register {
    ($(#[$doc:meta])* $vis:vis static $list:ident: [$type:ty] = $item:ident of { $($module:ident,)+ }) => {
        $(mod $module;)+
        $(#[$doc])*
        $vis static $list: &[$type] = &[$($module::$item),+];
    };
}
