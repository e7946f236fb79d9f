type vec = { x : float; y : float; z : float }
type sphere = { centre : vec; radius : float; colour : vec; shine : float }

let add a b = { x = a.x +. b.x; y = a.y +. b.y; z = a.z +. b.z }
let sub a b = { x = a.x -. b.x; y = a.y -. b.y; z = a.z -. b.z }
let scale s a = { x = s *. a.x; y = s *. a.y; z = s *. a.z }
let dot a b = a.x *. b.x +. a.y *. b.y +. a.z *. b.z
let unit a = scale (1.0 /. sqrt (dot a a)) a
let reflect d n = sub d (scale (2.0 *. dot d n) n)

let scene =
  { centre = { x = 0.0; y = -1001.0; z = 0.0 }; radius = 1000.0; colour = { x = 0.6; y = 0.6; z = 0.6 }; shine = 0.2 }
  :: List.init 8 (fun i ->
    let t = float i in
    { centre = { x = 1.1 *. t -. 4.0; y = 0.3 *. float (i mod 3); z = 6.0 +. float (i mod 2) }; radius = 0.6;
      colour = { x = t /. 8.0; y = 0.5; z = 1.0 -. t /. 8.0 }; shine = 0.5 })
let light = unit { x = -1.0; y = 2.0; z = -1.0 }

let intersect s origin direction =
  let offset = sub s.centre origin in
  let b = dot offset direction in
  let square = b *. b -. (dot offset offset -. s.radius *. s.radius) in
  if square > 0.0 then (let t = b -. sqrt square in if t > 1e-6 then Some t else None) else None

let nearest origin direction =
  let rec loop best = function
    | [] -> best
    | s :: rest ->
      match intersect s origin direction, best with
      | Some t, None -> loop (Some (t, s)) rest
      | Some t, Some (d, _) when t < d -> loop (Some (t, s)) rest
      | _ -> loop best rest in
  loop None scene

let shadowed point = List.exists (fun s -> Option.is_some (intersect s point light)) scene

let rec trace origin direction depth =
  match nearest origin direction with
  | None -> { x = 0.2; y = 0.3; z = 0.5 +. 0.3 *. direction.y }
  | Some (distance, s) ->
    let point = add origin (scale distance direction) in
    let normal = unit (sub point s.centre) in
    let lit = if shadowed point then 0.0 else Float.max 0.0 (dot normal light) in
    let own = scale (0.1 +. 0.9 *. lit) s.colour in
    if depth = 0 then own
    else add (scale (1.0 -. s.shine) own) (scale s.shine (trace point (reflect direction normal) (depth - 1)))

let level c = int_of_float (floor (255.0 *. Float.min 1.0 c))

let run n =
  let sum = ref 0 in
  for y = 0 to n - 1 do
    for x = 0 to n - 1 do
      let d = unit { x = float x /. float n -. 0.5; y = 0.5 -. float y /. float n; z = 0.7 } in
      let c = trace { x = 0.0; y = 0.5; z = 0.0 } d 4 in
      sum := !sum + level c.x + level c.y + level c.z
    done
  done;
  !sum

let () = print_int (run (int_of_string Sys.argv.(1))); print_newline ()
