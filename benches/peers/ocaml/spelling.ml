let seed = ref 1
let random_below n = seed := !seed * 48271 mod 2147483647; !seed mod n

let random_word () = String.init (4 + random_below 7) (fun _ -> "EtaoinShrdlu".[random_below 12])

let read_words channel =
  let letters = Buffer.create 16 in
  let rec loop words = match In_channel.input_char channel with
    | None -> List.rev words
    | Some ('a' .. 'z' | 'A' .. 'Z' as c) -> Buffer.add_char letters (Char.lowercase_ascii c); loop words
    | Some _ -> let word = Buffer.contents letters in Buffer.clear letters; loop (word :: words) in
  loop []

let edit_distance a b =
  let width = String.length b in
  let row = Array.make (width + 1) 0 in
  for j = 0 to width do row.(j) <- j done;
  for i = 0 to String.length a - 1 do
    let diagonal = ref i and before = ref (i + 1) in
    for j = 0 to width - 1 do
      let above = row.(j + 1) and cost = if a.[i] = b.[j] then 0 else 1 in
      let here = Int.min (Int.min (!diagonal + cost) (above + 1)) (!before + 1) in
      row.(j + 1) <- here;
      diagonal := above;
      before := here
    done
  done;
  row.(width)

let run n =
  let path = Filename.temp_file "spelling-" ".txt" in
  Out_channel.with_open_text path (fun out ->
    for _ = 1 to 100000 do output_string out (random_word ()); output_char out '\n' done);
  let words = In_channel.with_open_text path read_words and sum = ref 0 in
  Sys.remove path;
  for _ = 1 to n do
    let word = String.lowercase_ascii (random_word ()) in
    List.iter (fun entry -> if edit_distance word entry <= 3 then incr sum) words
  done;
  !sum

let () = print_int (run (int_of_string Sys.argv.(1))); print_newline ()
