//! The edge of the component: generated bindings, and the conversions to and from them.

mod exports;
mod imports;

mod wit {
    wit_bindgen::generate!({ path: "../wit", world: "memwit", pub_export_macro: true, default_bindings_module: "crate::bindings::wit" });
}

struct Component;

wit::export!(Component);
