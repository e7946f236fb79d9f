open Effect
open Effect.Deep

type severity = Warning | Error
type _ Effect.t += Report : severity * int -> unit t
exception Mismatch
exception Gave_up

type name = A | B | C | D | E | F | Typo
type expr =
  | Num of int | Truth of bool | Var of name | At of int * expr | Add of expr * expr | Less of expr * expr
  | If of expr * expr * expr | Let of name * expr * expr | Fun of name * expr | Call of expr * expr
type ty = Int | Bool | Unknown of { mutable link : ty option } | Arrow of ty * ty
type binding = { ty : ty; mutable used : bool }

(* No continuation is stored, so a parameter is a reference that is put back on the way out. *)
let scope = ref []
let current_line = ref 0
let parameterize p value f =
  let old = !p in
  p := value;
  Fun.protect ~finally:(fun () -> p := old) f

let report severity line = perform (Report (severity, line))
let fresh () = Unknown { link = None }
let rec resolve = function Unknown { link = Some t } -> resolve t | t -> t
let rec occurs u t = match resolve t with Arrow (a, b) -> occurs u a || occurs u b | t -> u == t
let rec unify a b = match resolve a, resolve b with
  | a, b when a == b -> ()
  | (Unknown u as a), b -> if occurs a b then raise Mismatch else u.link <- Some b
  | a, (Unknown _ as b) -> unify b a
  | Arrow (a, r), Arrow (b, s) -> unify a b; unify r s
  | _ -> raise Mismatch

let rec check e expected = try unify (infer e) expected with Mismatch -> report Error !current_line

and infer_with name ty body =
  let binding = { ty; used = false } in
  let result = parameterize scope ((name, binding) :: !scope) (fun () -> infer body) in
  if not binding.used then report Warning !current_line;
  result

and infer = function
  | Num _ -> Int
  | Truth _ -> Bool
  | Var name ->
    (match List.assq_opt name !scope with
     | Some binding -> binding.used <- true; binding.ty
     | None -> report Error !current_line; fresh ())
  | At (line, e) -> parameterize current_line line (fun () -> infer e)
  | Add (a, b) -> check a Int; check b Int; Int
  | Less (a, b) -> check a Int; check b Int; Bool
  | If (test, yes, no) -> check test Bool; let t = infer yes in check no t; t
  | Let (name, value, body) -> infer_with name (infer value) body
  | Fun (name, body) -> let t = fresh () in Arrow (t, infer_with name t body)
  | Call (f, x) -> let t = fresh () in check f (Arrow (infer x, t)); t

(* If an outer handler gives up, the inner fiber must unwind too, to put its parameters back. *)
let forward severity line k = match report severity line with () -> continue k () | exception e -> discontinue k e
let no_warnings f =
  try f () with effect Report (severity, line), k ->
    if severity = Warning then continue k () else forward severity line k
let warnings_as_errors f = try f () with effect Report (_, line), k -> forward Error line k
let max_errors limit f =
  let errors = ref 0 in
  try f () with
  | Gave_up -> ()
  | effect Report (severity, line), k ->
    report severity line;
    if severity = Error then incr errors;
    if !errors < limit then continue k () else discontinue k Gave_up
let rec with_options options f = match options with [] -> f () | first :: rest -> first (fun () -> with_options rest f)

let seed = ref 1
let random_below n = seed := !seed * 48271 mod 2147483647; !seed mod n
let pick items = List.nth items (random_below (List.length items))
let rec expression ty depth names =
  let part ty = expression ty (depth - 1) names in
  if depth = 0 then
    if random_below 40 = 0 then pick [Truth true; Num 0; Var Typo]
    else if ty == Bool then Truth false
    else pick (Num 1 :: names)
  else match random_below 5 with
    | 0 -> let test = part Bool in let yes = part ty in let no = part ty in If (test, yes, no)
    | 1 | 2 -> let a = part Int in let b = part Int in if ty == Int then Add (a, b) else Less (a, b)
    | _ ->
      let line = random_below 1000 in
      let name = pick [A; B; C; D; E; F] in
      let value = part Int in
      let body = expression ty (depth - 1) (Var name :: names) in
      At (line, if line mod 2 = 0 then Let (name, value, body) else Call (Fun (name, body), value))

let run n =
  let files = List.rev (List.init 100 (fun _ -> expression Int 7 [])) in
  let profiles = [| []; [max_errors 5; no_warnings]; [max_errors 20; warnings_as_errors] |] and sum = ref 0 in
  (try
     for i = 0 to n - 1 do
       let options = profiles.(i mod 3) in
       List.iter (fun file -> with_options options (fun () -> check file Int)) files
     done
   with effect Report (severity, line), k ->
     sum := (!sum * 31 + line + if severity = Error then 1000 else 0) mod 1000000007;
     continue k ());
  !sum

let () = print_int (run (int_of_string Sys.argv.(1))); print_newline ()
