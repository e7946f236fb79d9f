open Effect
open Effect.Deep

type token = Number of int | Text of string | Mark of char
type json = Int of int | String of string | Array of json list | Object of (string * json) list

type _ Effect.t += Next_packet : string option t | Deliver : json option -> unit t
exception Malformed

let coroutine (type a) (body : (a -> unit) -> unit) : unit -> a option =
  let open struct type _ Effect.t += Yield : a -> unit Effect.t end in
  let next = ref (fun () -> None) in
  next := (fun () ->
    match body (fun x -> perform (Yield x)) with
    | () -> next := (fun () -> None); None
    | effect Yield x, k -> next := (fun () -> continue k ()); Some x);
  fun () -> !next ()

let lexer () =
  let packet = ref (Some "") and position = ref 0 in
  let rec peek () = match !packet with
    | None -> None
    | Some p when !position < String.length p -> Some p.[!position]
    | Some _ -> packet := perform Next_packet; position := 0; peek () in
  let rec number value = match peek () with
    | Some ('0' .. '9' as c) -> incr position; number (value * 10 + Char.code c - 48)
    | _ -> value in
  let string_of chars =
    let bytes = Bytes.create (List.length chars) in
    List.iteri (Bytes.set bytes) chars;
    Bytes.unsafe_to_string bytes in
  let rec text chars = match peek () with
    | None -> string_of (List.rev chars)
    | Some '"' -> incr position; string_of (List.rev chars)
    | Some c -> incr position; text (c :: chars) in
  coroutine (fun yield ->
    let rec loop () = match peek () with
      | None -> ()
      | Some '0' .. '9' -> yield (Number (number 0)); loop ()
      | Some '"' -> incr position; yield (Text (text [])); loop ()
      | Some ' ' -> incr position; loop ()
      | Some c -> incr position; yield (Mark c); loop () in
    loop ())

let decode tokens =
  let token = ref (tokens ()) in
  let advance () = token := tokens () in
  let accept c = match !token with Some (Mark m) when m = c -> advance (); true | _ -> false in
  let expect c = if not (accept c) then raise Malformed in
  let rec sequence item close =
    let first = item () in
    if accept ',' then first :: sequence item close else (expect close; [first]) in
  let rec field () = match !token with
    | Some (Text key) -> advance (); expect ':'; (key, value ())
    | _ -> raise Malformed
  and value () = match !token with
    | Some (Number n) -> advance (); Int n
    | Some (Text s) -> advance (); String s
    | _ when accept '[' -> Array (if accept ']' then [] else sequence value ']')
    | _ when accept '{' -> Object (if accept '}' then [] else sequence field '}')
    | _ -> raise Malformed in
  let rec skip_line () = if Option.is_some !token && not (accept '\n') then (advance (); skip_line ()) in
  while Option.is_some !token do
    try
      let document = value () in
      expect '\n';
      perform (Deliver (Some document))
    with Malformed -> skip_line (); perform (Deliver None)
  done

let connect () =
  let resume : (string option, unit) continuation option ref = ref None in
  (try decode (lexer ()) with effect Next_packet, k -> resume := Some k);
  fun packet -> continue (Option.get !resume) packet

let first_reading_over limit document =
  let exception Found of int in
  let rec walk = function
    | Int n -> if n > limit then raise_notrace (Found n)
    | String _ -> ()
    | Array items -> List.iter walk items
    | Object fields -> List.iter (fun (_, x) -> walk x) fields in
  try walk document; 0 with Found n -> n

let seed = ref 1
let random_below n = seed := !seed * 48271 mod 2147483647; !seed mod n
let line () =
  let r = Array.init 5 (fun _ -> random_below 1000) in
  Printf.sprintf "{\"id\": %d, \"temps\": [%d, %d%s%d], \"power\": {\"mode\": \"eco\", \"volts\": %d}, \"tags\": []}\n"
    r.(0) r.(1) r.(2) (if random_below 12 = 0 then ",, " else ", ") r.(3) r.(4)
let rec packets text from =
  let upto = min (String.length text) (from + 8 + random_below 56) in
  if from = upto then [None] else Some (String.sub text from (upto - from)) :: packets text upto
let recording () = packets (String.concat "" (List.init 25 (fun _ -> line ()))) 0

let rec serve connections next = match connections, next with
  | (feed, packets) :: others, _ ->
    feed (List.hd packets);
    serve others (match List.tl packets with [] -> next | rest -> (feed, rest) :: next)
  | [], [] -> ()
  | [], _ -> serve (List.rev next) []

let run n =
  let recordings = List.rev (List.init 40 (fun _ -> recording ())) and sum = ref 0 in
  (try for _ = 1 to n do serve (List.map (fun packets -> connect (), packets) recordings) [] done
   with effect Deliver document, k ->
     let score = match document with Some d -> first_reading_over 700 d | None -> 1 in
     sum := (!sum * 31 + score) mod 1000000007;
     continue k ());
  !sum

let () = print_int (run (int_of_string Sys.argv.(1))); print_newline ()
