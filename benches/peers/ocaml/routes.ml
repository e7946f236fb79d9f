type town = { mutable roads : (town * int) list; mutable distance : int option }
type heap = Empty | Heap of { rank : int; key : int; item : town; left : heap; right : heap }

let seed = ref 1
let random_below n = seed := !seed * 48271 mod 2147483647; !seed mod n

let rank = function Empty -> 0 | Heap h -> h.rank
let single key item = Heap { rank = 1; key; item; left = Empty; right = Empty }
let rec meld a b = match a, b with
  | Empty, h | h, Empty -> h
  | Heap x, Heap y when x.key > y.key -> meld b a
  | Heap x, _ ->
    let l = x.left and r = meld x.right b in
    if rank l >= rank r then Heap { x with rank = rank r + 1; right = r }
    else Heap { x with rank = rank l + 1; left = r; right = l }

module Table = Hashtbl.Make (String)
let towns = Table.create 16
let town_named number =
  let name = "town " ^ string_of_int number in
  match Table.find_opt towns name with
  | Some town -> town
  | None -> let town = { roads = []; distance = None } in Table.add towns name town; town

let total_distance start =
  Table.iter (fun _ town -> town.distance <- None) towns;
  let rec visit sum = function
    | Empty -> sum
    | Heap h when Option.is_some h.item.distance -> visit sum (meld h.left h.right)
    | Heap h ->
      h.item.distance <- Some h.key;
      let add next (town, length) =
        if Option.is_some town.distance then next else meld next (single (h.key + length) town) in
      visit (sum + h.key) (List.fold_left add (meld h.left h.right) h.item.roads) in
  visit 0 (single 0 start)

let run n =
  for _ = 1 to 200000 do
    let from = town_named (random_below 40000) in
    let target = town_named (random_below 40000) in
    from.roads <- (target, 1 + random_below 100) :: from.roads
  done;
  let sum = ref 0 in
  for i = 0 to n - 1 do sum := !sum + total_distance (town_named i) done;
  !sum

let () = print_int (run (int_of_string Sys.argv.(1))); print_newline ()
