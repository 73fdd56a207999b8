image_width: 20
image_height: 4
camera_name: depth
camera_matrix:
  rows: 3
  cols: 3
  data: [525.5, 0., 9.5, 0., 520.25, 1.5, 0., 0., 1.]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [0.000000, 0.000000, 0.000000, 0.000000, 0.000000]
rectification_matrix:
  rows: 3
  cols: 3
  data: [1, 0, 0, 0, 1, 0, 0, 0, 1]
