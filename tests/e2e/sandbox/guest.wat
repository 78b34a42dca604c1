;; A guest whose `status` and `maintain` both run BODY, with TEXT in memory at $text. Unless BODY returns,
;; `status` answers with zeros and `maintain` with a step that asks to be called again.
(module
  (import "memwit:memory/files@2.0.0" "list" (func $list (param i32 i32 i32 i32 i32)))
  (import "memwit:memory/files@2.0.0" "read" (func $read (param i32 i32 i32 i64 i64 i32)))
  (import "memwit:memory/files@2.0.0" "rename" (func $rename (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32)))
  (import "memwit:memory/files@2.0.0" "append" (func $append (param i32 i32 i32 i32 i32 i32 i32 i32 i32)))
  (import "memwit:memory/files@2.0.0" "lock" (func $lock (param i32 i32 i32 i32 i32)))
  (import "memwit:memory/llm@2.0.0" "complete" (func $complete (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32)))
  (memory (export "memory") 32)
  (table $table 1 funcref)
  (global $area (mut i32) (i32.const 0))
  (global $text i32 (i32.const 1024))
  (global $length i32 (i32.const LENGTH))
  (data (i32.const 1024) "TEXT")

  ;; Appends that many bytes to the file TEXT. The result lands at 256.
  (func $write (param $bytes i32)
    (call $append (global.get $area) (global.get $text) (global.get $length) (i32.const 65536) (local.get $bytes)
      (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 256)))
  (func $look
    (call $read (global.get $area) (global.get $text) (global.get $length) (i64.const 0) (i64.const 100) (i32.const 256)))
  (func $list_all (call $list (global.get $area) (global.get $text) (global.get $length) (i32.const 1) (i32.const 256)))
  ;; Renames the file that the first bytes of TEXT name to what the rest names.
  (func $move (param $first i32)
    (call $rename (global.get $area) (global.get $text) (local.get $first) (global.get $area)
      (i32.add (global.get $text) (local.get $first)) (i32.sub (global.get $length) (local.get $first))
      (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 256)))
  (func $take_lock (call $lock (global.get $area) (global.get $text) (global.get $length) (i32.const 0) (i32.const 256)))
  (func $ask
    (call $complete (i32.const 0) (i32.const 0) (global.get $text) (global.get $length) (i32.const 1)
      (i32.const 1000) (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 256)))
  (func $recurse (call $recurse))

  ;; The answers of `status`. This one is at 4096, and has these bytes as its `model`.
  (func $report (param $at i32) (param $bytes i32) (result i32)
    (i32.store (i32.const 4136) (i32.const 1))
    (i32.store (i32.const 4140) (local.get $at))
    (i32.store (i32.const 4144) (local.get $bytes))
    (i32.const 4096))
  (func $outcome_of_write (result i32)
    (if (i32.eqz (i32.load8_u (i32.const 256))) (then (return (i32.const 4096))))
    (i32.store (i32.const 64) (i32.const 1))
    (i32.store (i32.const 72) (i32.const 7))
    (i64.store (i32.const 76) (i64.load (i32.const 268)))
    (i32.const 64))

  (global $next (mut i32) (i32.const 8192))
  ;; Goes round and round in the first page: nothing that the host hands over is kept for long.
  (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32)
    (global.set $next (i32.add (i32.const 8192) (i32.and (i32.add (global.get $next) (i32.const 4096)) (i32.const 0x7fff))))
    (global.get $next))

  (func $body (result i32) BODY (i32.const 4096))
  (func (export "memwit:memory/workspace@2.0.0#status") (param i32) (result i32) (call $body))
  (func (export "memwit:memory/workspace@2.0.0#maintain") (param i32) (result i32)
    (drop (call $body))
    (i32.store offset=CURSOR (i32.const 6144) (i32.const 1))
    (i32.const 6144))
  STUBS)
