open Effect
open Effect.Deep

type result = Unbuilt | Built of int | Broken of exn
type target = {
  rule : (unit -> int) option; mutable result : result; mutable inputs : target list;
  mutable changed : int; mutable checked : int }

type _ Effect.t += Query : target -> result t | Warn : int * int -> unit t
exception Failed of int

let revision = ref 0
let rule f = { rule = Some f; result = Unbuilt; inputs = []; changed = -1; checked = -1 }

let same a b = match a, b with Built x, Built y -> x = y | Broken x, Broken y -> x == y | _ -> false
let store target result =
  if not (same result target.result) then (target.result <- result; target.changed <- !revision)

let rec execute target f =
  let inputs = ref [] in
  store target
    (try Built (f ()) with
     | Failed _ as e -> Broken e
     | effect Query input, k -> inputs := input :: !inputs; continue k (refresh input));
  target.inputs <- List.rev !inputs

and changed_since time = function
  | [] -> false
  | input :: rest -> ignore (refresh input); input.changed > time || changed_since time rest

and refresh target : result =
  (match target.rule with
   | Some f when target.checked < !revision ->
     if target.checked < 0 || changed_since target.checked target.inputs then execute target f;
     target.checked <- !revision
   | _ -> ());
  target.result

let need target = match perform (Query target) with Built x -> x | Broken e -> raise e | Unbuilt -> assert false

let seed = ref 1
let random_below n = seed := !seed * 48271 mod 2147483647; !seed mod n
let mix a b = (a * 31 + b) mod 1000000007
let rec digest f start = function [] -> start | item :: rest -> digest f (mix start (f item)) rest

(* Every clause resumes at once, so the parameter is a reference that is put back on the way out. *)
let current_module = ref (-1)
let compilations = ref 0
let compiling m f =
  let outer = !current_module in
  current_module := m;
  Fun.protect f ~finally:(fun () -> current_module := outer; incr compilations)
let lint code =
  if code mod 101 = 0 then raise (Failed !current_module)
  else if code mod 7 = 0 then perform (Warn (!current_module, code));
  code

let size = 60
let imports i tree = if i = 0 then [] else List.map (fun d -> tree / d mod i) [1; 7; 61; 433]
let sources = Array.init size (fun _ ->
  { rule = None; result = Built (random_below 1000000); inputs = []; changed = 0; checked = 0 })
let parse i = compiling i (fun () -> lint (need sources.(i) / 10))
let trees = Array.init size (fun i -> rule (fun () -> parse i))

let exports interfaces i =
  try
    let tree = need trees.(i) in
    digest (fun j -> need interfaces.(j)) tree (imports i tree) mod 1000
  with Failed _ -> 0
let interfaces =
  let table = Array.copy trees in
  for i = 0 to size - 1 do table.(i) <- rule (fun () -> exports table i) done;
  table

let generate i =
  let tree = need trees.(i) in
  compiling i (fun () -> digest (fun j -> lint (tree + need interfaces.(j))) tree (imports i tree))
let objects = List.init size (fun i -> rule (fun () -> generate i))

let try_object o = try need o with Failed m -> m
let everything = rule (fun () -> digest try_object 0 objects)

let run n =
  let products = ref 0 and warnings = ref 0 in
  (try
     for _ = 1 to n do
       incr revision;
       for _ = 1 to 3 do
         let source = sources.(random_below size) in
         store source (Built (random_below 1000000))
       done;
       match refresh everything with Built x -> products := mix !products x | _ -> assert false
     done
   with effect Warn (m, code), k -> warnings := mix !warnings (m + code); continue k ());
  !products + !warnings + !compilations

let () = print_int (run (int_of_string Sys.argv.(1))); print_newline ()
