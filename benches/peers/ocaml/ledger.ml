open Effect
open Effect.Deep

type _ Effect.t += Audit : int * int -> unit t
exception Overdraft of int
exception No_such_account

let coroutine (type a) (body : (a -> unit) -> unit) : unit -> a option =
  let open struct type _ Effect.t += Yield : a -> unit Effect.t end in
  let next = ref (fun () -> None) in
  next := (fun () ->
    match body (fun x -> perform (Yield x)) with
    | () -> next := (fun () -> None); None
    | effect Yield x, k -> next := (fun () -> continue k ()); Some x);
  fun () -> !next ()

let rec iter f g = match g () with None -> () | Some x -> f x; iter f g
let rec fold f seed g = match g () with None -> seed | Some x -> fold f (f x seed) g

type node = { key : int; mutable value : int; left : node option; right : node option }
type table = { root : node option; triggers : (int -> int -> int -> unit) list }
type transaction = { mutable undo : (node * int) list }

let rec build from upto value =
  if from >= upto then None
  else let key = (from + upto) / 2 in
    Some { key; value; left = build from key value; right = build (key + 1) upto value }

let locate table key =
  let rec search = function
    | None -> raise No_such_account
    | Some node -> if key < node.key then search node.left else if key > node.key then search node.right else node in
  search table.root

let cursor table low high = coroutine (fun yield ->
  let rec walk = function
    | None -> ()
    | Some node ->
      if low < node.key then walk node.left;
      if low <= node.key && node.key <= high then yield (node.key, node.value);
      if node.key < high then walk node.right in
  walk table.root)

(* No transaction is ever suspended, so the parameter is a reference that is put back on the way out. *)
let current_transaction = ref None
let remember transaction entries = transaction.undo <- entries @ transaction.undo

let atomically f =
  let parent = !current_transaction and this = { undo = [] } in
  current_transaction := Some this;
  Fun.protect
    (fun () -> f (); Option.iter (fun parent -> remember parent this.undo) parent; this.undo <- [])
    ~finally:(fun () ->
      current_transaction := parent;
      List.iter (fun (node, old) -> node.value <- old) this.undo)

let add table key change =
  let node = locate table key in
  let old = node.value in
  let updated = old + change in
  remember (Option.get !current_transaction) [node, old];
  node.value <- updated;
  List.iter (fun trigger -> trigger key old updated) table.triggers

let forbid_overdraft _ _ updated = if updated < 0 then raise (Overdraft (-updated))
let audit_over limit key old updated = if abs (updated - old) > limit then perform (Audit (key, updated - old))

let transfer accounts from into amount = atomically (fun () -> add accounts into amount; add accounts from (-amount))

let pay accounts from into amount =
  try transfer accounts from into amount
  with Overdraft shortfall -> transfer accounts (from + 1) from shortfall; transfer accounts from into amount

let collect_fees accounts low high =
  iter (fun (key, value) -> if value > 1000 then transfer accounts key low (value / 10))
    (cursor accounts (low + 1) high)

let seed = ref 1
let random_below n = seed := !seed * 48271 mod 2147483647; !seed mod n

let batch accounts =
  for _ = 1 to 4 do
    let from = random_below 1000 in
    let into = random_below 1010 in
    pay accounts from into (random_below 400)
  done;
  let low = random_below 1000 in
  collect_fees accounts low (low + 12)

let run n =
  let accounts = { root = build 0 1000 700; triggers = [forbid_overdraft; audit_over 100] } in
  let trail = ref 0 and rejected = ref 0 in
  (try
     for _ = 1 to n do
       try atomically (fun () -> batch accounts) with Overdraft _ | No_such_account -> incr rejected
     done
   with effect Audit (key, change), k -> trail := (!trail * 31 + key + abs change) mod 1000000007; continue k ());
  fold (fun (key, value) sum -> sum + key * value) (!trail + !rejected) (cursor accounts 0 999)

let () = print_int (run (int_of_string Sys.argv.(1))); print_newline ()
