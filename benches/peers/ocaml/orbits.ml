type state = { x : float; y : float; u : float; v : float }
type probe = { mutable state : state; mutable closest : float }

let gravity suns s =
  let ax = ref 0.0 and ay = ref 0.0 and rest = ref suns in
  while !rest != [] do
    let place, mass = List.hd !rest in
    let dx = place -. s.x and dy = -. s.y in
    let r2 = dx *. dx +. dy *. dy +. 0.01 in
    let pull = mass /. (r2 *. sqrt r2) in
    ax := !ax +. pull *. dx;
    ay := !ay +. pull *. dy;
    rest := List.tl !rest
  done;
  { x = s.u; y = s.v; u = !ax; v = !ay }

let with_drag field drag s =
  let d = field s in { d with u = d.u -. drag *. s.u; v = d.v -. drag *. s.v }

let nudge s d h = { x = s.x +. h *. d.x; y = s.y +. h *. d.y; u = s.u +. h *. d.u; v = s.v +. h *. d.v }

let step field s h =
  let a = field s in
  let b = field (nudge s a (h /. 2.0)) in
  let c = field (nudge s b (h /. 2.0)) in
  let d = field (nudge s c h) in
  nudge (nudge (nudge (nudge s a (h /. 6.0)) b (h /. 3.0)) c (h /. 3.0)) d (h /. 6.0)

let run n =
  let plain = gravity [(-0.5, 1.0); (0.5, 0.7)] in
  let fields = [| plain; with_drag plain 0.001 |] in
  let probes = Array.init 500 (fun i ->
    let r = 3.0 +. 0.01 *. float i in
    { state = { x = r; y = 0.0; u = 0.0; v = sqrt (1.7 /. r) }; closest = r }) in
  for _ = 1 to n do
    Array.iteri (fun i p ->
      let s = step fields.(i mod 2) p.state 0.01 in
      let r = sqrt (s.x *. s.x +. s.y *. s.y) in
      p.state <- s;
      if r < p.closest then p.closest <- r) probes
  done;
  int_of_float (floor (1000.0 *. Array.fold_left (fun sum p -> sum +. p.closest) 0.0 probes))

let () = print_int (run (int_of_string Sys.argv.(1))); print_newline ()
