open Effect
open Effect.Deep

(* A parameter that follows its fiber is a reader effect. *)
type _ Effect.t +=
  | Now : int t | Spawn : (unit -> unit) -> unit t | Wait : ((int -> 'a -> unit) -> unit) -> 'a t | Patience : int t
exception Walkout of int

let seed = ref 1
let random_below n = seed := !seed * 48271 mod 2147483647; !seed mod n

type agenda = Empty | Event of { time : int; action : unit -> unit; left : agenda; right : agenda }
let rec meld a b = match a, b with
  | Empty, h | h, Empty -> h
  | Event x, Event y -> if y.time < x.time then meld b a else Event { x with left = meld x.right b; right = x.left }

let simulate main =
  let clock = ref 0 and agenda = ref Empty in
  let after delay action =
    agenda := meld !agenda (Event { time = !clock + delay; action; left = Empty; right = Empty }) in
  let rec start f =
    try f () with
    | effect Now, k -> continue k !clock
    | effect Patience, k -> continue k 60
    | effect Spawn child, k -> after 0 (fun () -> start child); continue k ()
    | effect Wait register, k -> register (fun delay value -> after delay (fun () -> continue k value)) in
  let rec loop () = match !agenda with
    | Empty -> !clock
    | Event next -> agenda := meld next.left next.right; clock := next.time; next.action (); loop () in
  start main;
  loop ()

let hold delay = perform (Wait (fun wake -> wake delay ()))
let with_patience (minutes : int) f = try f () with effect Patience, k -> continue k minutes

type waker = int -> unit -> unit
type staff = { mutable idle : int; mutable front : waker list; mutable back : waker list }

let rec release staff = match staff.front, staff.back with
  | wake :: rest, _ -> staff.front <- rest; wake 0 ()
  | [], [] -> staff.idle <- staff.idle + 1
  | [], back -> staff.front <- List.rev back; staff.back <- []; release staff

let acquire staff =
  if staff.idle > 0 then staff.idle <- staff.idle - 1
  else begin
    let joined = perform Now in
    perform (Wait (fun wake -> staff.back <- wake :: staff.back));
    let waited = perform Now - joined in
    if waited > perform Patience then (release staff; raise (Walkout waited))
  end

let see staff minutes = acquire staff; hold (1 + random_below minutes); release staff

let run n =
  let staff idle = { idle; front = []; back = [] } in
  let desk = staff 3 and doctors = staff 12 and lab = staff 3 and cost = ref 0 in
  let patient () =
    let arrived = perform Now in
    try
      see desk 9;
      with_patience (10 + random_below 50) (fun () ->
        see doctors 39;
        if random_below 3 = 0 then (see lab 29; hold 45; see doctors 19));
      let stay = perform Now - arrived in
      cost := !cost + stay
    with Walkout waited -> cost := !cost + 10 * waited in
  let closing_time = simulate (fun () -> for _ = 1 to n do perform (Spawn patient); hold (random_below 5) done) in
  closing_time + !cost

let () = print_int (run (int_of_string Sys.argv.(1))); print_newline ()
