open Effect
open Effect.Deep

type verb = Appraise | Offer | Pay
type actor = { mutable mailbox : message list; mutable wake : (unit -> unit) option }
and message = Request of { sender : actor; verb : verb; lot : int; price : int } | Reply of int option

type _ Effect.t += Self : actor t | Sleep : unit t
exception Server_crashed
exception No_opinion
exception Bankrupt

let ready = ref []
let schedule f = ready := f :: !ready
let rec run_actors () =
  match List.rev !ready with
  | [] -> ()
  | batch -> ready := []; List.iter (fun f -> f ()) batch; run_actors ()

let spawn behaviour =
  let actor = { mailbox = []; wake = None } in
  schedule (fun () ->
    try behaviour () with
    | effect Self, k -> continue k actor
    | effect Sleep, k -> actor.wake <- Some (fun () -> continue k ()));
  actor

let send actor message =
  actor.mailbox <- actor.mailbox @ [message];
  match actor.wake with Some wake -> schedule wake; actor.wake <- None | None -> ()

let receive_if wanted =
  let me = perform Self in
  let rec scan skipped = function
    | [] -> perform Sleep; scan [] me.mailbox
    | message :: rest when wanted message -> me.mailbox <- List.rev skipped @ rest; message
    | message :: rest -> scan (message :: skipped) rest in
  scan [] me.mailbox

let is_reply = function Reply _ -> true | Request _ -> false
let is_request = function Request _ -> true | Reply _ -> false

let call server verb lot price =
  send server (Request { sender = perform Self; verb; lot; price });
  match receive_if is_reply with Reply (Some value) -> value | _ -> raise Server_crashed

let spawn_server start = spawn (fun () ->
  let rec serve answer = match receive_if is_request with
    | Reply _ -> assert false
    | Request { sender; verb; lot; price } ->
      let value = try Some (answer verb lot price) with Server_crashed | No_opinion | Bankrupt -> None in
      send sender (Reply value);
      serve (if Option.is_some value then answer else start ()) in
  serve (start ()))

let seed = ref 1
let random_below n = seed := !seed * 48271 mod 2147483647; !seed mod n

let appraise _ lot _ = if random_below 200 = 0 then raise No_opinion else 50 + lot * 37 mod 100 + random_below 40

let bidder appraiser =
  let funds = ref 1000 and limits = Array.make 16 (-1, 0) in
  let limit lot =
    let slot = lot mod 16 in
    if lot <> fst limits.(slot) then limits.(slot) <- (lot, call appraiser Appraise lot 0);
    snd limits.(slot) in
  fun verb lot price -> match verb with
    | Offer -> if price <= limit lot then 1 else 0
    | Pay -> if price > !funds then raise Bankrupt; funds := !funds - price; price
    | Appraise -> assert false

let auction lot bidders =
  let bids bidder price = try call bidder Offer lot price = 1 with Server_crashed -> false in
  let rec ask price bidders rest keen = match rest, keen with
    | bidder :: rest, _ -> ask price bidders rest (if bids bidder (price + 15) then bidder :: keen else keen)
    | [], _ :: _ -> ask (price + 15) keen keen []
    | [], [] -> call (List.hd bidders) Pay lot price in
  ask 40 bidders bidders []

let run n =
  let appraiser = spawn_server (fun () -> appraise) and takings = ref 0 and unsold = ref 0 in
  let bidders = List.init 6 (fun _ -> spawn_server (fun () -> bidder appraiser)) in
  let rec auctioneer lot =
    if lot < n then begin
      (match auction lot bidders with
       | paid -> takings := !takings + paid
       | exception Server_crashed -> incr unsold);
      auctioneer (lot + 8)
    end in
  for first = 0 to 7 do ignore (spawn (fun () -> auctioneer first)) done;
  run_actors ();
  !takings * 1000 + !unsold

let () = print_int (run (int_of_string Sys.argv.(1))); print_newline ()
