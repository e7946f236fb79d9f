type json = Number of int | Text of string | Array of json array | Object of (string * json) list

let order i =
  let line k = Object ["sku", Text ("part-" ^ string_of_int (i * k)); "count", Number (k + i mod 5)] in
  Object ["id", Number i; "customer", Text ("Client \"" ^ string_of_int (i mod 97) ^ "\" & Sons");
          "lines", Array (Array.of_list (List.map line [1; 2; 3]))]

let write_text text out =
  Buffer.add_char out '"';
  String.iter (fun c -> if c = '"' then Buffer.add_char out '\\'; Buffer.add_char out c) text;
  Buffer.add_char out '"'

let write_separated items write_one first last out =
  Buffer.add_char out first;
  write_one (List.hd items);
  List.iter (fun item -> Buffer.add_string out ", "; write_one item) (List.tl items);
  Buffer.add_char out last

let rec write_json value out = match value with
  | Text text -> write_text text out
  | Number n -> Buffer.add_string out (string_of_int n)
  | Array items -> write_separated (Array.to_list items) (fun item -> write_json item out) '[' ']' out
  | Object entries ->
    write_separated entries
      (fun (key, item) -> write_text key out; Buffer.add_string out ": "; write_json item out) '{' '}' out

type reader = { text : string; mutable at : int }
let read r = let c = r.text.[r.at] in r.at <- r.at + 1; c
let rec next_token r = match read r with ' ' | '\t' .. '\r' -> next_token r | c -> c

let read_text r =
  let letters = Buffer.create 16 in
  let rec loop () = match read r with
    | '"' -> Buffer.contents letters
    | '\\' -> Buffer.add_char letters (read r); loop ()
    | c -> Buffer.add_char letters c; loop () in
  loop ()

let rec read_separated read_one r =
  let item = read_one r in
  if next_token r = ',' then item :: read_separated read_one r else [item]

let rec read_json r = match next_token r with
  | '"' -> Text (read_text r)
  | '[' -> Array (Array.of_list (read_separated read_json r))
  | '{' -> Object (read_separated read_entry r)
  | c ->
    let rec digits n = match r.text.[r.at] with
      | '0' .. '9' -> digits (n * 10 + Char.code (read r) - 48)
      | _ -> n in
    Number (digits (Char.code c - 48))
and read_entry r = match read_json r with
  | Text key -> ignore (next_token r); (key, read_json r)
  | _ -> failwith "no key"

let field name = function
  | Object entries -> snd (List.find (fun (key, _) -> String.equal key name) entries)
  | _ -> failwith "no object"

let run n =
  let total = ref 0 in
  for i = 0 to n - 1 do
    let out = Buffer.create 64 in
    write_json (order i) out;
    let parsed = read_json { text = Buffer.contents out; at = 0 } in
    let line = match field "lines" parsed with Array lines -> lines.(i mod 3) | _ -> failwith "no lines" in
    match field "id" parsed, field "count" line, field "sku" line with
    | Number id, Number count, Text sku -> total := !total + id + count + String.length sku
    | _ -> failwith "no order"
  done;
  !total

let () = print_int (run (int_of_string Sys.argv.(1))); print_newline ()
