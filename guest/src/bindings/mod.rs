//! The edge of the component: generated bindings, and the conversions to and from them.

mod exports;
mod imports;

mod wit {
    wit_bindgen::generate!({ path: "../wit", world: "memwit" });
}

struct Component;

wit::export!(Component with_types_in wit);
